import { expect, test } from "bun:test";
import { join } from "node:path";
import { MODELS, startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { addsUp, commitVariant, GOOD_ADVICE, requestsWithMarker, sumsSuite } from "../sums-suite.ts";

const ROLES = {
  general: /Propose a general edit/,
  domain: /Propose a domain edit/,
  composer: /Compose a variant/,
  selector: /several attempts/,
  reflection: /Reply with the lessons/,
};

const roleOf = ({ messages }) => Object.keys(ROLES).find((role) => ROLES[role].test(messages[0].text)) ?? "execution";

const write = (path, content) => call("write", { path: `variant/${path}`, content });
const once = (turn) => (request) => (request.results[0] ? say("Edited.") : turn(request));

/** Only the domain edit changes what the agent does, and only the second composer keeps it, having seen that. */
const PARTS = {
  execution: addsUp,
  general: once(() => write("guardrails.md", "Be polite.")),
  domain: once(() => write("memory.md", GOOD_ADVICE)),
  composer({ messages, results }) {
    const read = (path) => ["read", { path: `evidence/${path}` }];
    if (!results[0])
      return calls(...["current-1/changes.diff", "domain-1/changes.diff", "domain-1/variant.diff"].map(read));
    if (results.length === 1) return say("Composed.");
    const [before, after, edit] = results.map(({ text }) => text);
    const keeps = before !== after && !messages[0].text.includes("number 1 of");
    return write("tool_guidance.md", keeps ? /\+(Remember.*)/.exec(edit)[1] : "Use tools.");
  },
  selector({ messages }) {
    const attempts = [...messages[0].text.matchAll(/<changes-(\w+)>([^<]*)/g)];
    const [, choice] = attempts.find(([, , changes]) => changes.includes("+32")) ?? attempts[0];
    return say(JSON.stringify({ reason: `SELECTOR-REASON: ${choice} adds up.`, choice }));
  },
  reflection: () => say("- LESSON: arithmetic advice changed the sum."),
};

const team =
  (parts = {}) =>
  (request) =>
    ({ ...PARTS, ...parts })[roleOf(request)](request);

const REFINE = ["refine", "evals/sum-1", "--scope", "team"];

async function refine(app, ...flags) {
  const { stdout, ...ended } = await app.cli([...REFINE, "--yes", "--json", ...flags]);
  return { ...ended, ...JSON.parse(stdout) };
}

const headOf = async (app) => JSON.parse((await app.cli(["variant", "show", "team", "--json"])).stdout).version;
const firstRequests = (app, role) =>
  app.model.requests.filter((request) => roleOf(request) === role && request.messages.length === 1);
const counts = (ledger) =>
  Object.fromEntries([...Map.groupBy(ledger, ({ kind }) => kind)].map(([kind, all]) => [kind, all.length]));

test("refine, then adopt, then eval shows the gain, and no check reaches any request", async () => {
  await using app = await startApp({ files: sumsSuite(6) });
  const peek = ["read", { path: join(app.repo, "evals/sum-1/check.sh") }];
  app.model.play(
    team({ general: once(() => calls(peek, ["write", { path: "variant/guardrails.md", content: "Be polite." }])) }),
  );
  const base = await commitVariant(app, "team", "Be brief.");
  const unconfirmed = await app.cli([...REFINE, "--k", "2"]);
  expect([unconfirmed.exitCode, unconfirmed.stderr]).toEqual([2, expect.stringContaining("This makes 16 runs")]);

  const { record, ledger, selected, evalCommand } = await refine(
    app,
    "--k",
    "2",
    "--model",
    MODELS.chat,
    "--improver-model",
    MODELS.anthropic,
  );
  expect(counts(ledger)).toEqual({ execution: 8, improver: 6, selection: 1, reflection: 1 });
  expect([selected.name, `team@${await headOf(app)}`]).toEqual(["composed 2", base]);
  const seen = (role) =>
    firstRequests(app, role).map(({ api, tools }) => [api, tools.map(({ name }) => name).join(" ")]);
  expect(seen("execution").map(([api]) => api)).toEqual(Array(8).fill("chat"));
  expect(seen("general")).toEqual(Array(2).fill(["anthropic", "read ls grep find write edit"]));
  expect(seen("selector")).toEqual([["anthropic", ""]]);
  expect(firstRequests(app, "selector")[0].raw).not.toMatch(/composed|carry|team|Be brief/);

  const shown = await app.cli(["refine", "adopt", record.id]);
  expect([shown.exitCode, shown.stdout, `team@${await headOf(app)}`]).toEqual([
    2,
    expect.stringContaining(`+${GOOD_ADVICE}`),
    base,
  ]);
  await app.cli(["refine", "adopt", record.id, "--yes"]);
  expect(await headOf(app)).toBe(selected.version);

  expect(evalCommand).toContain("--except sum-1");
  const measured = await app.cli([...evalCommand.split(" ").slice(1), "--trials", "1", "--yes"]);
  expect(measured.stdout).toContain(`"team@${selected.version}" is better.`);

  const readsLibrary = once(() => call("grep", { pattern: ".", path: "library" }));
  app.model.play(team({ general: readsLibrary }));
  await refine(app, "--k", "1");
  const library = app.model.requests.findLast((request) => roleOf(request) === "general").results[0].text;
  expect([library.includes("LESSON"), library.includes(GOOD_ADVICE)]).toEqual([true, true]);
  expect(requestsWithMarker(app)).toEqual([]);
  expect(app.model.requests.filter(({ raw }) => raw.includes("SELECTOR-REASON"))).toEqual([]);
});

test("sequential steps each start from the last, and a failed or capped one resumes where it stopped", async () => {
  await using app = await startApp({
    files: sumsSuite(1),
    script: team({ composer: () => ({ status: 400, message: "No" }) }),
  });
  const flags = ["--k", "2", "--mode", "sequential"];
  const failed = await refine(app, ...flags);
  expect([failed.exitCode, failed.record.terminalCode, failed.ledger.length]).toEqual([1, "provider_rejected", 5]);
  expect((await app.cli(["refine", "adopt", failed.record.id, "--yes"])).stderr).toContain("no result to adopt");

  app.model.play(team());
  const capped = await refine(app, ...flags, "--max-cost", "0.000001");
  expect([capped.exitCode, capped.record.terminalCode, capped.ledger.length]).toEqual([3, "cost_limit", 5]);

  const { record, ledger, candidates, base } = await refine(app, ...flags);
  expect([record.id, counts(ledger)]).toEqual([
    failed.record.id,
    { execution: 8, improver: 6, selection: 1, reflection: 1 },
  ]);
  expect(firstRequests(app, "execution").length).toBe(8);
  const ran = (name) => ledger.find((entry) => entry.name === name).version;
  expect([base, ran("run current 1"), ran("run current 2")]).toEqual([null, null, candidates[0].version]);
  await app.cli(["refine", "adopt", record.id, "--candidate", "1", "--yes"]);
  expect(await headOf(app)).toBe(candidates[0].version);
});

test("an invalid proposal gets one retry, and adopt refuses plugin code and a head that has moved", async () => {
  const skill = (text) => write("skills/sums/SKILL.md", text);
  const mends = ({ newText }) =>
    skill(newText.includes("It has no frontmatter") ? "---\ndescription: Sums\n---\nAdd." : "Add.");
  const script = team({
    general: once(mends),
    domain: once(({ messages }) => {
      const removes = messages.length > 1 && messages[0].text.includes("number 2 of");
      return write("notes/stray.txt", removes ? "" : "stray");
    }),
    composer: once(({ messages }) =>
      messages[0].text.includes("number 1 of")
        ? write("plugins/x/package.json", '{ "name": "x" }')
        : write("memory.md", "Hm."),
    ),
  });
  await using app = await startApp({ files: sumsSuite(1), script });
  await commitVariant(app, "team", "Be brief.");
  const host = startHost(app);
  const { id } = await host.call("refine.start", { task: "evals/sum-1", scope: "team", k: 2 });
  const { ledger, base } = await host.call("refine.wait", { id });
  const entry = (name) => ledger.find((found) => found.name === name);
  expect(entry("propose general 1")).toMatchObject({
    retried: true,
    problem: null,
    version: expect.not.stringMatching(base),
  });
  expect(entry("propose domain 1")).toMatchObject({
    retried: true,
    problem: expect.stringContaining("notes: It is not part"),
    version: base,
  });
  expect(entry("propose domain 2")).toMatchObject({ retried: true, problem: null, version: base });
  expect(entry("run domain 1").version).toBe(base);

  const adopt = async (params) => (await host.request("refine.adopt", { id, ...params })).error?.message;
  expect(await adopt({ candidate: 1, head: base })).toContain("plugin code that you have not trusted: plugins/x");
  const { items } = await host.call("trust.list", { cwd: app.repo });
  await host.call("trust.grant", { cwd: app.repo, ids: [items[0].id] });
  expect(await adopt({ candidate: 1 })).toBeUndefined();
  const moved = await commitVariant(app, "team", "Be thorough.");
  expect(await adopt({ candidate: 2, head: base })).toContain("moved after the diff");
  expect(await host.call("refine.adopt", { id, candidate: 2 })).toMatchObject({ adopted: false, headHasMoved: true });
  expect(`team@${await headOf(app)}`).toBe(moved);
});

test("refines from a run, and another process can cancel it", async () => {
  await using app = await startApp({ files: { "README.md": "Sums." }, script: addsUp });
  const { runId } = (await app.run(["--auto", "Write 15 + 17 into sum.txt."])).result;
  app.model.play([call("ls"), { hang: true }]);
  const host = startHost(app);
  const { id } = await host.call("refine.start", { task: runId, scope: "team", k: 1 });
  expect((await eventually(() => app.model.requests[3])).results[0].text).not.toContain("sum.txt");

  const cancelled = await app.cli(["rpc", "refine", "cancel", JSON.stringify({ id })]);
  expect(JSON.parse(cancelled.stdout)).toMatchObject({ status: "interrupted", terminalCode: "aborted" });
  app.model.play(team());
  const { stdout, stderr } = await app.cli(["refine", runId, "--scope", "team", "--k", "1", "--yes"]);
  expect([stderr, stdout]).toEqual([
    expect.stringContaining(`Resuming ${id}`),
    expect.stringContaining("xagent eval coding"),
  ]);
});
