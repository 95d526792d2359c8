/** Turns a slash command into the request that it stands for. */
import { XagentError } from "../../protocol/errors.ts";
import { expandPathVariables, readMarkdownFile } from "../../runtime/markdown-files.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { builtInCommands, resolveCommand } from "../../ui/slash-commands.ts";
import { routesOf } from "./routes.ts";
import { fillTemplate, parseTemplate } from "./templates.ts";

export { prefixedRoutes } from "./routes.ts";

const refused = (why: string) => new XagentError("invalid_request", why);

/** The request that a message starting with `/` stands for. A path, or `/skill:name`, stands for itself. */
export function expandCommand(message: string, services: Services, project: ProjectContext): string {
  const resolved = resolveCommand(message, routesOf(services, project), builtInCommands(services.features));
  if (resolved.kind === "error") throw refused(resolved.message);
  if (resolved.kind === "text" || resolved.route.kind === "skill") return message;
  const { name, path, source } = resolved.route;
  if (path === null) throw refused(`/${name} works only in the terminal. To send it as text, put a word before it.`);

  const { body } = parseTemplate(readMarkdownFile(path, project.boundary));
  const plugin = name.includes(":") ? project.plugins.find((plugin) => plugin.name === source) : undefined;
  const request = fillTemplate(expandPathVariables(body, { PLUGIN_ROOT: plugin?.folder }), resolved.args);
  if (!request) throw refused(`/${name} is empty without its arguments. Give them after it.`);
  return request;
}
