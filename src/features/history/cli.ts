/** `xagent sessions search`. */

import { count } from "../../ui/cli/flags.ts";
import { type AddSubcommand, subcommand } from "../../ui/cli/subcommand.ts";
import { localTime, writeJson, writeOut } from "../../ui/output.ts";
import { plainLine } from "../../ui/plain.ts";

export const extend: AddSubcommand = (sessions, cli) => {
  subcommand(sessions, "search <words...>", "Find what was said and done in this project's runs.", "flaky login test")
    .option("--all", "Search every project.")
    .option("--limit <n>", "Show at most this many runs.", count, 20)
    .option("--json", "Print JSON.")
    .action(async (words: string[], { all, limit, json }: { all?: boolean; limit: number; json?: boolean }) => {
      const query = words.join(" ");
      const { hits } = await cli.client().call("history.search", { query, cwd: all ? undefined : ".", limit });
      if (json) return writeJson({ hits });
      const found = hits.map(({ sessionId, runId, startedAt, workspaceRoot, request, excerpt }) => {
        const place = [sessionId, runId, localTime(startedAt), all ? plainLine(workspaceRoot, 200) : ""].join("  ");
        return `${place.trimEnd()}\n  ${plainLine(request, 200)}\n  ${plainLine(excerpt, 500)}\n`;
      });
      const none = all
        ? "No run has all of those words.\n"
        : "No run here has all of those words. --all looks in every project.\n";
      return writeOut(found.join("\n") || none);
    });
};
