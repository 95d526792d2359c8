/**
 * The client that the conformance suite starts, with a server's URL. It plays the model and the person: the compiled
 * binary searches the server and uses all that it finds, and the person answers questions and signs in when told to.
 */
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { atHome } from "./servers.ts";

/** More than the suite allows, so that it is xagent that must stop asking. */
const MAX_LOGINS = 5;
const SAMPLES: Record<string, unknown> = { string: "a", number: 1, integer: 1, boolean: true, array: [], object: {} };

const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: contextJson = "{}" } = process.env;
const context: { client_id?: string; client_secret?: string; toolCalls?: { name: string; arguments: object }[] } =
  JSON.parse(contextJson);
const oauth = {
  clientId: context.client_id,
  clientSecret: context.client_secret,
  ...(scenario === "auth/basic-cimd" && { clientMetadataUrl: "https://conformance-test.local/client-metadata.json" }),
};

await using app = await startApp({ files: atHome({ suite: { url: process.argv.at(-1), oauth } }) });
const host = startHost(app);

/** Everything that the model read in one run. */
async function run(): Promise<string> {
  const from = host.events.length;
  const steps = model();
  app.model.play(({ results }) => steps.next(results.at(-1)?.text ?? "").value);
  let isSettled = false;
  const settled = host.run({ attended: true, allow: ["mcp_call"] }).finally(() => {
    isSettled = true;
  });
  for (;;) {
    const next = () => host.of("decision.requested")[answered]?.decision;
    await eventually(() => isSettled || next());
    const decision = next();
    if (decision?.kind !== "question") break;
    answered++;
    const answers = decision.questions.map(({ choices }) => ({ choices: [choices[0]?.label ?? ""] }));
    await host.call("decisions.answer", { decisionId: decision.decisionId, answers });
  }
  const { terminalCode } = await settled;
  if (terminalCode !== "finished") throw new Error(`The run ended as ${terminalCode}.`);
  return host.events
    .slice(from)
    .flatMap((event) => (event.type === "tool.completed" ? event.text : []))
    .join("\n");
}

function* model() {
  const listed: string = yield call("mcp_search", {});
  for (const [, kind = "", names = ""] of listed.matchAll(/^suite (tool|resource|prompt)s \(\d+\): (.*)$/gm)) {
    for (const name of names.split(", ")) {
      const found: string = yield call("mcp_search", { query: name });
      const given = context.toolCalls?.find((one) => one.name === name)?.arguments;
      yield call("mcp_call", { server: "suite", [kind]: name, arguments: given ?? sampleArguments(found) });
    }
  }
  return say("Done.");
}

function sampleArguments(found: string) {
  const { required = [], properties = {} } = JSON.parse(/^arguments: (.*)$/m.exec(found)?.[1] ?? "{}");
  return Object.fromEntries(required.map((name: string) => [name, SAMPLES[properties[name]?.type] ?? "a"]));
}

async function logIn(): Promise<boolean> {
  const login = app.spawn(["mcp", "login", "suite"]);
  // The person's browser.
  login.onLine((line) => void (line.startsWith("http") && fetch(line).catch(console.error)));
  const { exitCode, stderr } = await login.ended;
  console.error(stderr);
  return exitCode === 0;
}

let answered = 0;
let read = await run();
for (let logins = 0; logins < MAX_LOGINS && read.includes("xagent mcp login") && (await logIn()); logins++)
  read = await run();
console.log(read);
await host.close();
// The suite knows the scenarios in which a client is right to fail. One of its servers lists a tool and takes no call.
if (/was not searched|gave an error: (?!Method not found)|was not called|The MCP server suite/.test(read))
  process.exitCode = 1;
