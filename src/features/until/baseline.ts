/** The tests, the check's scripts and the protected files as they were when the run began, and how they differ now. */

import { relative, resolve } from "node:path";
import * as z from "zod";
import { coversAny } from "../../lib/globs.ts";
import { isWithinAny } from "../../lib/paths.ts";
import { isSourceCode } from "../../lib/source-code.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import type { Run } from "../../runtime/feature.ts";
import { isReadOnly } from "../../sandbox/boundary/read-only.ts";
import { InlineTests, readInlineTests, withChangedTests } from "./inline-tests.ts";
import { NamedFiles } from "./named-files.ts";
import { releasedBy } from "./protect.ts";
import { changedBetween, type FileStates, installedBetween, isTracedTest, readStates } from "./workspace.ts";

const MAX_TOUCHED = 200;

const Pairs = z.array(z.tuple([z.string(), z.string()]));

/** It is stored, so that it outlives slices and `runs continue`. Paths are from the root. */
const Baseline = z.object({
  /** Before the first check, and after it. */
  startedAt: z.number(),
  endedAt: z.number(),
  files: Pairs,
  packageScripts: Pairs,
  helpers: z.array(z.string()),
  /** What the first check wrote among the tests, such as a log. */
  outputs: z.array(z.string()),
  inlineTests: InlineTests,
});
type Baseline = z.infer<typeof Baseline>;

const keyOf = ({ runId, services }: Run) => `until:${services.store.runs.slices(runId)[0]}`;

export function storedBaseline(run: Run): Baseline | undefined {
  const text = run.services.store.sessions.value(run.sessionId, keyOf(run));
  return text ? Baseline.parse(JSON.parse(text)) : undefined;
}

/** The files are kept as they are after `firstCheck`. */
export async function recordBaseline(run: Run, firstCheck?: () => Promise<void>): Promise<Baseline> {
  const { config } = run;
  const helpers = [...namedBy(config).helpers].map((path) => relative(config.sandbox.root, path));
  const known = { startedAt: Date.now(), helpers };
  const before = await statesNow(run, known);
  await firstCheck?.();
  const endedAt = Date.now();
  const after = firstCheck ? await statesNow(run, known) : before;
  const baseline = {
    ...known,
    endedAt,
    files: [...after].filter(([path]) => isTraced(config, known, path)),
    packageScripts: [...packageScriptsOf(config)],
    // A check may format the tests, and that does not make them its output.
    outputs: changedBetween(before, after).filter((path) => isTracedTest(path) && !isSourceCode(path)),
    inlineTests: await readInlineTests(config.sandbox.root, after, run.signal),
  };
  run.transaction(() => run.services.store.sessions.setValue(run.sessionId, keyOf(run), JSON.stringify(baseline)));
  return baseline;
}

export const statesNow = ({ config, signal }: Run, baseline: Pick<Baseline, "startedAt" | "helpers">) =>
  readStates(config.sandbox, baseline.startedAt, (path) => isTraced(config, baseline, path), signal);

/**
 * `tampered` is what had to stay and did not. The kernel stops that, except in package.json and for work outside the
 * sandbox. `passedAt` is when a check began that passed: only then are the many installed files looked at.
 */
export async function compareWithBaseline(
  { config, signal }: Run,
  baseline: Baseline,
  { before, after, passedAt }: { before: FileStates; after: FileStates; passedAt: number | undefined },
) {
  const changedIn = (states: FileStates) =>
    changedBetween(new Map(baseline.files), states).filter((path) => isTraced(config, baseline, path));
  const files = [...changedIn(before), ...changedIn(after)].filter((path) => isProtected(config, path));
  const now = packageScriptsOf(config);
  const scripts = baseline.packageScripts.flatMap(([name, text]) => (now.get(name) === text ? [] : name));

  const isOutput = (path: string) => baseline.outputs.includes(path) && before.get(path) !== after.get(path);
  const inSources = await withChangedTests(config.sandbox.root, baseline.inlineTests, signal);
  const tests = [...changedIn(after).filter((path) => !isOutput(path)), ...inSources].sort();
  const installed = passedAt ? await installedBetween(config.sandbox, baseline.endedAt, passedAt, signal) : [];
  return {
    tampered: [...new Set([...files, ...scripts])],
    touched: [...new Set([...files, ...installed, ...tests])].slice(0, MAX_TOUCHED),
  };
}

const namedBy = ({ until = "", workingDirectory, sandbox }: RunConfig) =>
  new NamedFiles(until, workingDirectory, sandbox.root);

/** The text of each, by a name for messages. */
export function packageScriptsOf(config: RunConfig): Map<string, string> {
  const released = releasedBy(config);
  const scripts = namedBy(config).packageScripts.filter(({ file }) => !coversAny(released, file));
  return new Map(
    scripts.map(({ file, name, text }) => [`the script "${name}" of ${relative(config.sandbox.root, file)}`, text]),
  );
}

const isProtected = ({ sandbox }: RunConfig, path: string) => isReadOnly(sandbox, resolve(sandbox.root, path));

const isTraced = (config: RunConfig, { helpers }: Pick<Baseline, "helpers">, path: string) =>
  isTracedTest(path) || isWithinAny(path, helpers) || isProtected(config, path);
