/**
 * `npm run record-release` records this version for the tests of every later one: its contract, and a home that the
 * binary has really used, with what it answered of that home.
 */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../../package.json";
import { MIGRATIONS } from "../../store/migrations.ts";
import { startApp } from "../app.ts";
import { familyModel } from "../family-model.ts";
import { call, calls, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { contractOf } from "./contract.ts";

const folder = join(import.meta.dir, version);
mkdirSync(folder, { recursive: true });

await using app = await startApp({
  files: { "a.txt": "one\n", "team/memory.md": "Be brief.\n" },
  script: familyModel([
    { ...calls(["read", { path: "a.txt" }], ["session_name", { name: "Count to two" }]), reasoning: "Look first." },
    call("edit", { path: "a.txt", old_string: "one", new_string: "two" }),
    calls(["spawn_subagent", { title: "Check it", brief: "BRIEF-check" }], ["wait_subagents", {}]),
    say("It says two: 二."),
    say("A summary."),
    { status: 401 },
  ]),
});
await app.cli(["login", "anthropic", "--account", "work"], { stdin: "a-key-of-no-service" });
const host = startHost(app);
/** Untyped, so that this still compiles without a feature that can be removed, such as the Wiki. */
async function ask(method: string, params: object) {
  const { result, error } = await host.request(method, params);
  if (error) throw new Error(`${method}: ${error.message}`);
  return result;
}
await host.call("variants.commit", { scope: "team", folder: "team" });
await ask("wiki.write", { path: "library/counting.md", text: "# Counting\nOne, then two.\n" });
await host.call("plugins.enable", { name: "browser" });
await ask("annotations.add", { cwd: app.repo, url: "http://localhost:3000/", text: "Make it bold" });
const { runId, sessionId } = await host.start({ prompt: "Count to two.", attended: true, variant: "team" });
await host.call("decisions.answer", {
  decisionId: (await host.decision()).decisionId,
  allow: true,
  remember: "workspace",
});
await host.call("runs.wait", { runId });
await host.call("runs.wait", { runId: (await host.call("sessions.compact", { sessionId })).runId });
await host.run({ prompt: "Fail." });

const QUESTIONS: [method: string, params: object][] = [
  ["sessions.list", {}],
  ["sessions.get", { sessionId }],
  ["sessions.tree", { sessionId }],
  ["runs.list", {}],
  ["runs.events", { runId }],
  ["runs.diff", { runId }],
  ["history.search", { query: "count" }],
  ["approvals.list", {}],
  ["variants.log", { scope: "team" }],
  ["wiki.versions", { path: "library/counting.md" }],
];
const answers = [];
for (const [method, params] of QUESTIONS) answers.push({ method, params, result: await ask(method, params) });
await host.close();

const contract = await contractOf(JSON.parse((await app.cli(["rpc", "schema"])).stdout));
await Bun.write(join(folder, "contract.txt"), `${contract.join("\n")}\n`);
app.write({ [join(app.xagentHome, "recorded.json")]: JSON.stringify({ sessionId, answers, migrations: MIGRATIONS }) });
await Bun.$`tar -czf ${join(folder, "home.tar.gz")} -C ${app.xagentHome} --exclude config.json --exclude state/bin --exclude state/reserve .`;
