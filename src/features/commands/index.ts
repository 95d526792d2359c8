/** Turns a slash command into the request that it stands for. */
import { dirname } from "node:path";
import { realPath } from "../../lib/paths.ts";
import type { Attachment } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Notice } from "../../protocol/events.ts";
import {
  expandPathVariables,
  pluginVariables,
  readMarkdownFile,
  repositoryFolders,
  sendablePath,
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
  const isOwn = source === "home" && !plugin;
  const within = isOwn ? undefined : [...repositoryFolders(boundary), ...(plugin ? [plugin.folder] : [])];
  const template = parseTemplate(readMarkdownFile(path, boundary));
  try {
    // With no description any text would do as a template, so a repository's must not be a link to another file.
    if (!template.isDescribed) sendablePath(path, boundary, within);
  } catch {
    throw refused(
      `${path} leads to ${realPath(path)}, which may be private. If that is a template, give it a description.`,
    );
  }
  const body = expandPathVariables(template.body, variables);
  const prompt = kind === "skill" ? asSkill : fillTemplate(body, args);
  if (!prompt) throw refused(`/${name} is empty without its arguments. Give them after it.`);

  const { attachments, notices } = await readReferences({ path, body, args, within }, project, host);
  return {
    prompt,
    attachments: [...(message.attachments ?? []), ...attachments],
    notices: [...(message.notices ?? []), ...notices],
  };
}
