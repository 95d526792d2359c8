/** Turns a slash command into the request that it stands for. */
import { dirname } from "node:path";
import type { Attachment } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Notice } from "../../protocol/events.ts";
import {
  expandPathVariables,
  pluginVariables,
  readMarkdownFile,
  repositoryFolders,
} from "../../runtime/markdown-files.ts";
import type { HostExtras } from "../../runtime/method.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { builtInCommands, resolveCommand } from "../../ui/slash-commands.ts";
import { readReferences } from "./references.ts";
import { routesOf } from "./routes.ts";
import { fillTemplate, parseTemplate } from "./templates.ts";

export { prefixedRoutes } from "./routes.ts";

const refused = (why: string) => new XagentError("invalid_request", why);

interface Message {
  prompt: string;
  attachments?: Attachment[] | undefined;
  notices?: Notice[] | undefined;
}

/** The message that one starting with `/` stands for. A path stands for itself, and so does `/skill:name`. */
export async function expandCommand(message: Message, project: ProjectContext, host: HostExtras): Promise<Message> {
  const { services, boundary } = project;
  const resolved = resolveCommand(message.prompt, routesOf(services, project), builtInCommands(services.features));
  if (resolved.kind === "error") throw refused(resolved.message);
  if (resolved.kind === "text") return message;
  const { route, args } = resolved;
  const { name, kind, path, source } = route;
  if (kind === "built-in")
    throw refused(`/${name} works only in the terminal. To send it as text, put a word before it.`);
  const asSkill = message.prompt.trim().replace(/^\S+/, (word) => (/^\/skill:/i.test(word) ? word : `/${name}`));
  if (path === null) return { ...message, prompt: asSkill };

  const plugin = name.includes(":") ? project.plugins.find((plugin) => plugin.name === source) : undefined;
  const variables = { ...pluginVariables(plugin, boundary), SKILL_DIR: dirname(path) };
  const body = expandPathVariables(parseTemplate(readMarkdownFile(path, boundary)).body, variables);
  const prompt = kind === "skill" ? asSkill : fillTemplate(body, args);
  if (!prompt) throw refused(`/${name} is empty without its arguments. Give them after it.`);

  const isOwn = source === "home" && !plugin;
  const within = isOwn ? undefined : [...repositoryFolders(boundary), ...(plugin ? [plugin.folder] : [])];
  // A host's policy judges the calls of a run, and this is before the run.
  const commandsRefused = host.policy && "The host checks every command, so run it with a tool.";
  const { attachments, notices } = await readReferences({ path, body, args, within, commandsRefused }, project);
  return {
    prompt,
    attachments: [...(message.attachments ?? []), ...attachments],
    notices: [...(message.notices ?? []), ...notices],
  };
}
