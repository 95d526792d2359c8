import type { Feature } from "../../runtime/feature.ts";
import { enabledPlugins, installedPlugins } from "../../runtime/plugins.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { homeLocations } from "../other-agents/index.ts";
import { unusedParts } from "./wording.ts";

export const plugins = {
  id: "plugins",
  plugins: (project) => enabledPlugins(project.services, ofClaudeCode(project)?.plugins ?? []),
  foundFiles: (project) => [
    ...installedPlugins(project.services).map(({ name, folder, problem, manifest }) => ({
      path: folder,
      kind: "plugin",
      loaded: project.plugins.filter((plugin) => plugin.name === name).length,
      ...unusedParts({ manifest }),
      problems: problem ? [problem] : [],
    })),
    ...(ofClaudeCode(project)?.found ?? []),
  ],
  methods: { plugins: () => import("./methods.ts") },
  subcommands: { plugins: () => import("./cli.ts") },
  slashCommands: {
    plugins: {
      order: 240,
      tabGroup: "extensions",
      description: "Manage plugins and optional features",
      details:
        "Enter turns one on or off. Ctrl+N adds a plugin, Ctrl+Y updates it, and Ctrl+X removes it. Ctrl+S opens a marketplace.",
    },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;

function ofClaudeCode(project: ProjectContext) {
  if (homeLocations(project, "plugins").length === 0) return undefined;
  // Most launches have none, and the caller cannot wait for an `import()`.
  const { claudePlugins }: typeof import("./claude-code.ts") = require("./claude-code.ts");
  return claudePlugins(project);
}
