/** `xagent trust`. */
import { isatty } from "node:tty";
import { Option } from "commander";
import type { TrustItem } from "../../protocol/trust.ts";
import { type AddSubcommand, EXIT, usageError } from "../../ui/cli/subcommand.ts";
import { printNotes, writeJson, writeOut } from "../../ui/output.ts";
import { exactly } from "../../ui/plain.ts";
import { describeAccess, describeTrust, isTrusted, itemTitle, UNCONFINED_WARNING } from "../../ui/trust-words.ts";

interface Flags {
  cwd?: string;
  yes?: boolean;
  unconfined?: boolean;
  revoke?: boolean;
  list?: boolean;
  json?: boolean;
}

const SHORT_ID = 8;
const DECIDING = ["yes", "unconfined", "revoke"];

export const add: AddSubcommand = (program, cli) => {
  program
    .command("trust")
    .description("Review the hooks and MCP servers of this project and of plugins, and let them run.")
    .argument("[items...]", "Review only these items, by id or name.")
    .option("-y, --yes", "Agree without being asked.")
    .option("--unconfined", "Let the named items run outside the sandbox.")
    .addOption(new Option("--revoke", "Take trust back.").conflicts("unconfined"))
    .addOption(new Option("--list", "Only show the items, including those that you already trust.").conflicts(DECIDING))
    .addOption(new Option("--json", "Only list the items, as JSON.").conflicts(DECIDING))
    .option("--cwd <dir>", "Review the project that this folder is in.")
    .addHelpText("after", "\nExamples:\n  xagent trust\n  xagent trust --unconfined playwright")
    .action(async (named: string[], { cwd, yes, unconfined, revoke, list, json }: Flags) => {
      const client = cli.client();
      const { items: all, problems } = await client.call("trust.list", { cwd });
      const items = named.length > 0 ? [...new Set(named.flatMap((word) => itemsNamed(word, all)))] : all;
      if (json) return writeJson({ items, problems });
      printNotes(problems.map(({ path, problem }) => `Not loaded: ${path}: ${problem}`));
      if (items.length === 0) return writeOut("No project or plugin here declares a hook or an MCP server.\n");
      if (list) return writeOut(items.map(describe).join("\n"));
      if (revoke) {
        await client.call("trust.revoke", { cwd, ids: items.map(({ id }) => id) });
        return writeOut(exactly(`Not trusted now: ${items.map(itemTitle).join(", ")}.\n`));
      }
      if (unconfined && named.length === 0)
        throw usageError("Name what is to run outside the sandbox. `xagent trust --list` gives the ids.");

      const asked = named.length > 0 ? items : items.filter((item) => !isTrusted(item));
      if (asked.length === 0) return writeOut("Everything here is trusted. `xagent trust --list` shows it.\n");
      await writeOut(asked.map((item) => `${describe(unconfined ? { ...item, sandboxed: false } : item)}\n`).join(""));
      if (unconfined) await writeOut(`${UNCONFINED_WARNING}\n`);
      if (!yes && !(await agrees())) {
        cli.exitCode = EXIT.failed;
        return writeOut("Nothing was changed.\n");
      }
      await client.call("trust.grant", { cwd, ids: asked.map(({ id }) => id), unconfined });
      await writeOut("Trusted, from the next run and until it changes.\n");
    });
};

function itemsNamed(word: string, items: TrustItem[]): TrustItem[] {
  const found = items.filter(({ id, name }) => name === word || (word.length >= SHORT_ID && id.startsWith(word)));
  if (found.length > 0) return found;
  throw usageError(`Nothing here has the id or name ${word}. \`xagent trust --list\` shows what there is.`);
}

/** Each line of the content is marked, so that none can pass for xagent's own. */
function describe(item: TrustItem): string {
  const heading = `${item.id.slice(0, SHORT_ID)}  ${itemTitle(item)} · ${describeTrust(item)} · ${describeAccess(item)}`;
  const about = [heading, `  from ${item.path}`].map((line) => line.replaceAll("\n", "\\n"));
  return exactly(`${[...about, ...item.content.split("\n").map((line) => `  │ ${line}`)].join("\n")}\n`);
}

async function agrees(): Promise<boolean> {
  if (!isatty(0)) throw usageError("Nothing was trusted. To agree to the above, run this in a terminal or pass --yes.");
  const { confirm } = await import("@clack/prompts");
  return (await confirm({ message: "Let this run?", initialValue: false })) === true;
}
