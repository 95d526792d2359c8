/** A task: a request, the workspace that it starts from, and a check that the model never sees. */
import { existsSync, readdirSync } from "node:fs";
import { basename, join } from "node:path";
import * as z from "zod";
import { readJsonFile, readTextFile } from "../../../lib/json.ts";
import { isFolder, isWithin, realPath } from "../../../lib/paths.ts";
import { XagentError } from "../../../protocol/errors.ts";
import { LimitOverrides, SubagentLimits } from "../../../protocol/run-config.ts";

const seconds = z.number().positive().max(86_400);

const ScriptedAnswer = z.strictObject({
  about: z.array(z.string().trim().min(1)).min(1),
  answer: z.string().trim().min(1).max(10_000),
});

const TaskSettings = z.strictObject({
  plan: z.boolean().default(false),
  cwd: z.string().min(1).default("."),
  hide: z.array(z.string().min(1)).default([]),
  limits: LimitOverrides.optional(),
  subagents: SubagentLimits.partial().strict().optional(),
  setup: z.string().optional(),
  answers: z.array(ScriptedAnswer).default([]),
  network: z.boolean().default(true),
  requires: z.array(z.string().min(1)).default([]),
  setupSeconds: seconds.default(600),
  checkSeconds: seconds.default(120),
});

export interface Task extends z.infer<typeof TaskSettings> {
  name: string;
  folder: string;
  prompt: string;
  /** The starting workspace. Without one it is empty. */
  files: string | undefined;
  /** Only refinement, which never runs it, can do without. */
  check: string | undefined;
}

const PARTS = ["prompt.md", "files", "check.sh", "task.json"];

const wrong = (problem: string) => new XagentError("invalid_request", problem);

/** `suite` is the folder that a link among the task's parts must stay in. */
export function readTask(folder: string, suite: string): Task {
  const misspelt = readdirSync(folder).find((name) => !PARTS.includes(name) && PARTS.includes(name.toLowerCase()));
  if (misspelt) throw wrong(`${join(folder, misspelt)} must be named ${misspelt.toLowerCase()}.`);
  const [promptFile, files, check, settings] = PARTS.map((name) => {
    const path = join(folder, name);
    if (!isWithin(realPath(path), suite)) throw wrong(`${path} leads out of the suite. Copy what it names in.`);
    return existsSync(path) ? path : undefined;
  });
  const prompt = promptFile && readTextFile(promptFile).replaceAll("\r\n", "\n").trim();
  if (!prompt) throw wrong(`${folder} needs a prompt.md that holds the request.`);
  if (prompt.includes("\0")) throw wrong(`${promptFile} is not UTF-8 text. Convert it.`);
  if (files && !isFolder(files)) throw wrong(`${files} must be a folder.`);
  if (files && isWithin(folder, realPath(files))) throw wrong(`${files} leads to a folder that holds the check.`);
  return {
    ...(settings ? readJsonFile(settings, TaskSettings) : TaskSettings.parse({})),
    name: basename(folder),
    folder,
    prompt,
    files: files && realPath(files),
    check,
  };
}

/** Why this machine cannot run the task, if it cannot. */
export function whyNotHere({ requires }: Task, PATH: string | undefined): string | undefined {
  const missing = requires.filter((program) => !Bun.which(program, { PATH: PATH ?? "" }));
  return missing.length > 0 ? `${missing.join(", ")} not on the PATH` : undefined;
}
