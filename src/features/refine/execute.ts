import { XagentError } from "../../protocol/errors.ts";
import type { Bench } from "../eval/trials/lab.ts";
import { runProbe } from "../eval/trials/probe.ts";
import { runScript } from "../eval/trials/script.ts";
import { layOut } from "../eval/trials/workspace.ts";
import { type Done, entryOf, pinOf, type Setting, type Version } from "./steps.ts";

const MAX_DIFF_CHARS = 200_000;

/** With an index of its own, so that the agent's repository stays as it is. */
const git = (bench: Bench, hide: string[], command: string) =>
  runScript(bench, {
    text: `export GIT_INDEX_FILE="$TMPDIR/index" GIT_CONFIG_GLOBAL=/dev/null; git add -A 2>/dev/null; ${command}`,
    hide,
    network: false,
    seconds: 120,
    keepChars: MAX_DIFF_CHARS + 1_000,
  });

const diffFrom = (tree: string) => `
git diff --cached --no-ext-diff --no-textconv ${tree} > "$TMPDIR/diff"
head -c ${MAX_DIFF_CHARS} "$TMPDIR/diff"
[ "$(wc -c < "$TMPDIR/diff")" -le ${MAX_DIFF_CHARS} ] || printf '\\n[The rest is cut.]'`;

/** Runs the agent on the task under one version. */
export function execute({ experiment, terms, task, hide, executor }: Setting, label: string, version: Version) {
  const name = `run ${label}`;
  return experiment.step<Done>(name, async (bench) => {
    const failure = await layOut(bench, task);
    if (failure) throw new XagentError("invalid_request", `${task.name}: ${failure}`);
    const before = /^[0-9a-f]+$/m.exec((await git(bench, hide, "git write-tree")).output)?.[0] ?? "HEAD";

    const variant = pinOf(terms.scope, version);
    const ended = await runProbe(experiment, bench, { task, player: executor, variant, hide });
    const entry = entryOf(name, "execution", version, ended);
    const text = entry.text.replaceAll(bench.workspace, ".");
    const changes = (await git(bench, hide, diffFrom(before))).output;
    return { result: { ...entry, text, changes }, note: entry.terminalCode ?? "" };
  });
}
