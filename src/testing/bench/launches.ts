/** One agent in a scratch home and repository, launched in each of the ways that are timed. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { startApp } from "../app.ts";
import type { Agent } from "./agents.ts";
import { peakMb } from "./figures.ts";
import { FAREWELL, type Step, startInstantModel } from "./instant-model.ts";
import { inTerminal } from "./pty.ts";

const READS = 300;
const COMMANDS = 100;
const LARGE_FILES = 100_000;

const sourceFile = (at: number) =>
  `${`const value${at} = compute(1, 2, 3); // ${"and so on ".repeat(3)}\n`.repeat(120)}// last line of ${at}.\n`;

export async function setUp(agent: Agent) {
  const files = Object.fromEntries(Array.from({ length: READS }, (_, at) => [`src/${at}.ts`, sourceFile(at)]));
  const app = await startApp({ files });

  function optionsFor(url: string) {
    for (const [path, text] of Object.entries(agent.settings?.(url, app.repo) ?? {}))
      app.write({ [join(app.home, path)]: text });
    return { cwd: app.repo, env: { ...app.env, ANTHROPIC_BASE_URL: url, SHELL: "/bin/bash", ...agent.env } };
  }

  async function play(steps: Step[]) {
    let memoryMb = Number.NaN;
    using model = startInstantModel(agent.shell("").name, steps, () => {
      if (model.turns.length === steps.length) memoryMb = peakMb(child.pid);
    });
    const log = join(app.scratch, "output");
    await Bun.write(log, "");
    const options = optionsFor(model.url);
    const launchedAt = performance.now();
    const child = Bun.spawn([agent.program, ...agent.unattended, ...agent.args, "Do the task."], {
      ...options,
      stdout: Bun.file(log),
      stderr: "ignore",
    });
    await child.exited;
    const { turns } = model;
    const output = await Bun.file(log).text();
    assert(
      turns[0] &&
        turns.length === steps.length + 1 &&
        turns.every(({ isProved }) => isProved) &&
        output.includes(FAREWELL),
      `${agent.name} did not do the task: ${output.slice(-600)}`,
    );
    // The first step may start a shell, which is paid once.
    const gaps = turns.slice(2).map(({ askedAt }, at) => askedAt - (turns[at + 1]?.answeredAt ?? Number.NaN));
    return {
      firstMs: turns[0].askedAt - launchedAt,
      firstStepMs: (turns[1]?.askedAt ?? Number.NaN) - turns[0].answeredAt,
      firstKb: turns[0].bytes / 1000,
      stepMs: gaps.reduce((sum, gap) => sum + gap, 0) / gaps.length,
      memoryMb,
    };
  }

  return {
    async version() {
      const options = optionsFor("http://127.0.0.1:1");
      const launchedAt = performance.now();
      assert.equal(
        await Bun.spawn([agent.program, "--version"], { ...options, stdout: "ignore", stderr: "ignore" }).exited,
        0,
      );
      return performance.now() - launchedAt;
    },
    reply: () => play([]),
    shell: () =>
      play(
        Array.from({ length: COMMANDS + 1 }, (_, at) => ({ call: agent.shell(`echo ${at}'th'`), proof: `${at}th` })),
      ),
    /** Makes the repository a large one, for good. */
    grow() {
      for (let at = 0; at < LARGE_FILES; at++) app.write({ [`lib/${Math.floor(at / 100)}/${at}.txt`]: `${at}\n` });
      app.sh("git add -A; git -c gc.auto=0 commit -qm Files; sync");
    },
    read: () =>
      play(
        Array.from({ length: READS }, (_, at) => ({
          call: agent.read(join(app.repo, `src/${at}.ts`)),
          proof: `last line of ${at}.`,
        })),
      ),
    async firstKey() {
      using model = startInstantModel("", []);
      await using terminal = inTerminal([agent.program, ...agent.args], optionsFor(model.url));
      return await terminal.firstKeyDrawn();
    },
    [Symbol.asyncDispose]: app[Symbol.asyncDispose],
  };
}
