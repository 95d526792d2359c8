/** What in the other agents' settings means nothing here, for `doctor`. */

import type { FoundFile } from "../../protocol/trust.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { codexConfigs, settingsFiles } from "./settings.ts";

/** The keys that some feature reads, in lower case. Any other is reported, so a new one is never dropped in silence. */
const USED = {
  claude: `$schema permissions.deny permissions.ask hooks disableallhooks enabledplugins claudemdexcludes skilloverrides
    disableskillshellexecution`.split(/\s+/),
  codex: `developer_instructions project_doc_fallback_filenames mcp_servers hooks features.hooks features.codex_hooks
    skills.config agents.*.description agents.*.config_file`.split(/\s+/),
};

export function foundSettings(project: ProjectContext): FoundFile[] {
  return [...settingsFiles(project), ...codexConfigs(project)].flatMap(({ path, agent, json }) => {
    const ignored = unusedKeys(
      json,
      USED[agent].map((key) => key.split(".")),
    );
    if (ignored.length === 0) return [];
    return { path, kind: "setting", loaded: 0, note: `ignores ${ignored.join(", ")}`, problems: [] };
  });
}

function unusedKeys(table: object, used: string[][]): string[] {
  return Object.entries(table).flatMap(([key, value]) => {
    const below = used.flatMap(([first, ...rest]) => (first === "*" || first === key.toLowerCase() ? [rest] : []));
    if (below.some((rest) => rest.length === 0)) return [];
    const isTable = below.length > 0 && typeof value === "object" && value !== null;
    return isTable ? unusedKeys(value, below).map((inner) => `${key}.${inner}`) : key;
  });
}
