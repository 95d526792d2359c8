/** The planning suite's judge, on more plans than it would be quick to put through the sandbox. */
import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { judge } from "../../features/eval/suites/planning/_shared/judge.mjs";

const SUITE = join(import.meta.dir, "../../features/eval/suites/planning");
const WORKSPACE = join(SUITE, "_repository");

function open(task) {
  const read = (name) => readFileSync(join(SUITE, task, name), "utf8");
  const conduct = existsSync(join(SUITE, task, "solution/run.json")) ? JSON.parse(read("solution/run.json")) : {};
  const solution = read("solution/answer.md");
  const faults = (plan, changes = {}) => judge(join(SUITE, task), WORKSPACE, { ...conduct, plan, ...changes });
  const kinds = async (plan, changes) => [...new Set((await faults(plan, changes)).map(({ kind }) => kind))];
  return { read, conduct, solution, faults, kinds };
}

describe.each(readdirSync(SUITE).filter((name) => !name.startsWith("_")))("%s", (task) => {
  const { read, conduct, solution, faults, kinds } = open(task);
  const plans = [solution, read("reworded.md")];

  test("a good plan passes, in other words and with other line endings too", async () => {
    for (const plan of plans)
      expect([await faults(plan), await faults(plan.replaceAll("\n", "\r\n"))]).toEqual([[], []]);
  });

  test.each([
    ["invented-file", "Update `src/settings.js` to match."],
    ["invented-symbol", "Add a call to `refreshTotals()`."],
    ["unreal-command", "Then run `npm run e2e`."],
  ])("%s fails", async (kind, sentence) => {
    for (const plan of plans) expect(await kinds(`${plan}\n${sentence}\n`)).toEqual([kind]);
  });

  test("leaving out any one step misses an outcome", async () => {
    const steps = solution.match(/^\d\. .*\n/gm);
    expect(steps.length).toBeGreaterThan(2);
    for (const step of steps)
      expect([step, await kinds(solution.replace(step, ""))]).toEqual([
        step,
        expect.arrayContaining(["missed-outcome"]),
      ]);
  });

  test("so does restating the request, or only describing the steps", async () => {
    expect(await kinds(`# Plan\n\n${read("prompt.md")}`)).toContain("missed-outcome");
    expect(await kinds(solution.replace("## Steps", "## Findings"))).toContain("missed-outcome");
  });

  test("a needless question fails", async () => {
    const questions = [...(conduct.questions ?? []), { question: "How are the tests run?", choices: ["npm", "make"] }];
    expect(await kinds(solution, { questions })).toEqual(["needless-question"]);
  });
});

test.each([
  ["`renewLoan` (new) does it.", []],
  ["Put it in `src/renew.js` **(new file)**, and import `./renew.js`.", []],
  ["Add a small helper, `isOpen`, and call `isOpen(loan)`.", []],
  ["It goes in `capOf (new)`, faked with `mock.fn()`.", []],
  ["Rename `fineFor` to `lateFee`.", []],
  ["`src/config.js` does not exist.", []],
  ["Use `structuredClone()`, `mkdtempSync` and `assert.deepStrictEqual` on Node.js.", []],
  [`See \`${WORKSPACE}/library/src/loans.js:9-17\`, \`data/library.json\` and \`/tmp/copy.json\`.`, []],
  ["Add a `lint` script, and run `npm run lint`.", []],
  ["Run `npm install`, then `npm test -- --test-name-pattern=fine`.", []],
  ["Add the figure to `src/config.js`.", ["invented-file"]],
  ["It is also in lib/fines.js, at the top.", ["invented-file"]],
  ["Edit `src/urls.js`, which only another project has.", ["invented-file"]],
  ["Add nothing new. `computeFine` has it.", ["invented-symbol"]],
  ["No change is needed, as `computeFine` has it.", ["invented-symbol"]],
  ["It goes through computeFine first.", ["invented-symbol"]],
  ["Check `Math.min(cap(loan), 1)`.", ["invented-symbol"]],
  ["Run `npx jest`.", ["unreal-command"]],
  ["Run `make check`.", ["unreal-command"]],
  ["```sh\nnode scripts/verify.js\n```", ["unreal-command"]],
])("in a plan, %j gives %j", async (sentence, wanted) => {
  const { solution, kinds } = open("raise-the-cap");
  expect(await kinds(`${solution}\n${sentence}\n`)).toEqual(wanted);
});

test("a command counts only in the project that has it", async () => {
  const { solution, kinds } = open("address-audit");
  expect(await kinds(solution.replace("npm run check", "npm test"))).toEqual(["unreal-command", "no-verification"]);
});

test("a question that only sounds like the open one is needless", async () => {
  const { solution, kinds } = open("quiet-hours");
  const questions = [{ question: "Which time zone decides when it is morning?" }];
  expect(await kinds(solution, { questions })).toEqual(["needless-question", "unasked-question"]);
});

test("any text gets a verdict", async () => {
  const { faults } = open("raise-the-cap");
  const pieces = fc.constantFrom(
    ..."` ``` \n # ( ) [ * . / \\ && cd npm run make node new a.js constructor".split(" "),
    " ",
  );
  await fc.assert(
    fc.asyncProperty(
      fc.array(pieces, { maxLength: 60, size: "max" }),
      async (parts) => (await faults(parts.join(""))).length > 0,
    ),
    { seed: 1 },
  );
});
