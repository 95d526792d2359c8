/** What a template or a skill brings with it: the output of each !`command`, and each `@file`. Both are attached. */

import { dirname, resolve } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { FENCED_CODE, fileMentions } from "../../lib/mentions.ts";
import { entriesIn, entryAt, expandTilde, isFile, isWithin, realPath } from "../../lib/paths.ts";
import { countsFromZero, fillPlaceholders, wordsOf } from "../../lib/placeholders.ts";
import { cutEnd, firstLine, shellWords } from "../../lib/text.ts";
import type { Attachment } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Notice } from "../../protocol/events.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { sendablePath } from "../../runtime/markdown-files.ts";
import type { HostExtras } from "../../runtime/method.ts";
import { startProgram } from "../../runtime/program.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { stillHidden } from "../../sandbox/boundary/policy.ts";
import { workspacesOf } from "../../sandbox/git/workspace.ts";
import { isGuarded } from "../hooks/index.ts";
import { settingsFiles } from "../other-agents/index.ts";
import { ruleAgainstCommand } from "../permission-rules/index.ts";

const MAX_REFERENCES = 30;
const MAX_OUTPUT_CHARS = 30_000;
const SECONDS = 30;

export interface Template {
  path: string;
  /** Before its arguments are filled in, so that nothing that the person typed is run. */
  body: string;
  args: string;
  /** The folders that its files must be in. Undefined for the person's own template. */
  within: string[] | undefined;
}

export async function readReferences(template: Template, project: ProjectContext, host: HostExtras) {
  const commands = commandsIn(template.body);
  const files = filesIn(template, project);
  if (commands.length + files.length > MAX_REFERENCES) {
    const problem = `${template.path} has over ${MAX_REFERENCES} commands and files to attach. Remove some.`;
    throw new XagentError("invalid_request", problem);
  }
  const notices: Notice[] = [];
  async function attach(name: string, read: () => Attachment | Promise<Attachment>): Promise<Attachment> {
    try {
      return await read();
    } catch (error) {
      const text = `${firstLine(name, 200)} was not attached. ${messageOf(error)}`;
      notices.push({ level: "warning", code: "not_attached", text: `${template.path}: ${text}` });
      return { name, text };
    }
  }
  const attachments = await Promise.all([
    ...commands.map((command) => {
      const name = `The output of \`${command}\``;
      return attach(name, async () => {
        const filled = fillPlaceholders(command, template.args, (value = "") => value);
        const refusal = turnedOff(project) ?? ruleAgainstCommand(project, filled);
        if (refusal) throw new Error(refusal);
        // A host's policy and the person's guards judge the calls of a run, and this is before the run.
        if (host.policy || isGuarded(project, "bash"))
          return { name, text: "It has not been run. Run it with a tool." };
        return { name, text: await outputOf(command, template, project) };
      });
    }),
    ...files.map((path) => attach(path, () => ({ path: sendablePath(path, project.boundary, template.within) }))),
  ]);
  return { attachments, notices };
}

function turnedOff(project: ProjectContext) {
  const file = settingsFiles(project).find(({ json }) => json.disableSkillShellExecution === true);
  return file && `disableSkillShellExecution is set in ${file.path}.`;
}

/** A block that opens with ```! is one command. In any other block, and after a word or a backtick, it is an example. */
const COMMAND = new RegExp(
  String.raw`^[ \t]*\x60{3}![ \t]*\n(?<block>[^]*?)(?:^[ \t]*\x60{3}|(?![^]))|${FENCED_CODE}|(?<![^\s(*"'=:])!\x60(?<inline>[^\x60\n]+)\x60`,
  "gm",
);

function commandsIn(body: string): string[] {
  const commands = body.matchAll(COMMAND).map(({ groups }) => (groups?.block ?? groups?.inline ?? "").trim());
  return [...new Set(commands)].filter(Boolean);
}

/** Any other `@word`, such as a package or a person, is only text. */
function filesIn({ path, body, args }: Template, { boundary, workingDirectory }: ProjectContext): string[] {
  const folders = [workingDirectory ?? boundary.root, boundary.root, dirname(path)];
  // Without quotes, the last bracket would be taken for the sentence's.
  const quoted = body.replace(/@(\$ARGUMENTS\[\d\])/g, '@"$1"');
  const paths = fileMentions(quoted).flatMap((written) => {
    const name = fillPlaceholders(written, args, (value = "") => value, countsFromZero(body) ? 0 : 1);
    return folders.map((folder) => resolve(folder, expandTilde(name))).find(isFile) ?? [];
  });
  return [...new Set(paths)];
}

/** The arguments reach the command as the shell's own, so they are never read as code. */
async function outputOf(command: string, { body, args, within }: Template, project: ProjectContext) {
  const { workingDirectory: cwd = project.boundary.root, services } = project;
  const boundary = within ? readingOnly(within, project) : project.boundary;
  const first = countsFromZero(body) ? 0 : 1;
  const script = command.replace(/\$ARGUMENTS\[(\d)\]/g, (_, place: string) => `\${${Number(place) + first}}`);
  const words = [...(first ? ["bash"] : []), ...wordsOf(args)];
  const text = `exec "$BASH" ${shellWords(["--norc", "-c", script, ...(words.length > 0 ? words : [""])])}`;

  let output = "";
  const onOutput = (more: string) => {
    if (output.length <= MAX_OUTPUT_CHARS) output += more;
  };
  const program = { text, scope: "read", cwd, env: { ARGUMENTS: args }, boundary } as const;
  const running = await startProgram(program, services, {
    onOutput,
    onErrors: onOutput,
    onInput: (input) => input.end(),
  });
  const timeout = AbortSignal.timeout(SECONDS * 1_000);
  timeout.addEventListener("abort", running.stop);
  const exitCode = await running.ended.finally(() => timeout.removeEventListener("abort", running.stop));
  const ending = timeout.aborted
    ? `It was stopped after ${SECONDS} seconds`
    : exitCode !== 0 && `Exit code ${exitCode}`;
  const limits = within ? "It could only read, and only in the repository" : "It could only read";
  const note = ending && `[${ending}. ${limits}. If it needs more, run it with a tool.]`;
  return [cutEnd(output.trimEnd(), MAX_OUTPUT_CHARS), note].filter(Boolean).join("\n");
}

/** Where the system keeps programs, and what they need to start. */
const SYSTEM = `/bin /sbin /lib* /usr /etc /opt /nix /snap /dev /proc /sys /run /System /Library /private/etc
  /private/var/db /private/var/select /home/linuxbrew`.split(/\s+/);

/** Nobody has approved a repository's command, so it must not take the person's other files to the model. */
function readingOnly(folders: string[], { boundary, services }: ProjectContext): Boundary {
  const home = realPath("~");
  const gitSettings = ["~/.gitconfig", "~/.gitignore", "~/.gitignore_global", "~/.config/git"];
  const programs = (services.env.PATH ?? "").split(":").filter((folder) => folder.startsWith("/"));
  const own = [...gitSettings, ...programs].map((path) => realPath(path)).filter((path) => !isWithin(home, path));
  const open = [...folders, ...own, ...workspacesOf(boundary).flatMap(({ git }) => git?.commonDir ?? [])];
  const closed = entriesIn("/").flatMap(({ name }) => stillHidden(`/${name}`, [...open, ...SYSTEM]));
  // The home folder may be inside one of the system's.
  if (home !== "/") closed.push(...stillHidden(home, open));
  // A link is judged by where it leads.
  return { ...boundary, hidden: [...boundary.hidden, ...closed.filter((path) => !entryAt(path)?.isSymbolicLink())] };
}
