import { expect, test } from "bun:test";
import { Conversation } from "../../ui/conversation.ts";
import { API_KEY, startApp } from "../app.ts";
import { calls, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";

const CALLS = [
  { name: "read", args: { path: "a.txt", offset: 1 } },
  { name: "read", args: { path: 7 } },
  { name: "ls", rawArgs: "{not json" },
  { name: "grep", args: { pattern: "one", path: "." } },
  { name: "write", args: { path: "b.txt", content: "refused, since nobody can be asked" } },
  { name: "bash", args: { command: `echo ${API_KEY}; exit 3`, scope: "read" } },
  { name: "checklist_write", args: { items: [{ text: "Look", status: "done" }] } },
  { name: "no_such_tool", args: { what: "this" } },
];

/** Timings and notices are known only from events. */
const shown = ({ items }) =>
  items
    .filter(({ kind }) => kind !== "note" && kind !== "ending")
    .map(({ since, tookMs, revision, details, ...item }) => ({ ...item, details: { ...details } }));
const endings = ({ items }) =>
  items.filter(({ kind, terminalCode }) => kind === "ending" && terminalCode !== "finished").map(({ runId }) => runId);

test.each([1, 2, 3])("a stored branch and its events give the same conversation (seed %d)", async (seed) => {
  let draws = 0;
  const below = (limit) => Bun.hash.crc32(Bun.SHA1.hash(`${seed} ${draws++}`)) % limit;
  const turn = () => ({
    reasoning: below(2) ? `Thought ${draws}` : undefined,
    chunkChars: 1 + below(9),
    ...(below(4)
      ? {
          text: below(2) ? `Step ${draws}` : undefined,
          calls: Array.from({ length: 1 + below(3) }, () => CALLS[below(8)]),
        }
      : { text: `Answer ${draws}` }),
  });
  await using app = await startApp({
    script: () => (below(12) ? turn() : { status: 400 }),
    files: { "a.txt": "one\n" },
  });
  const host = startHost(app);
  const { sessionId } = await host.call("sessions.create", { cwd: app.repo });
  for (let count = 0; count < 6; count++) {
    const { runId } = below(4)
      ? await host.start({ sessionId, prompt: `Request ${count}` })
      : await host.call("sessions.shell", { sessionId, command: `echo ${count}; exit ${below(2)}` });
    if (below(2)) await host.request("runs.steer", { runId, text: `Direction ${count}` });
    await host.until("run.settled", (event) => event.runId === runId);
  }

  const live = new Conversation();
  for (const event of host.events) live.apply(event);
  expect(live.items.length).toBeGreaterThan(12);
  for (const limit of [1, 2 + below(5), 1000]) {
    const stored = new Conversation();
    do stored.addEarlier(await host.call("sessions.get", { sessionId, limit, before: stored.earlier ?? undefined }));
    while (stored.earlier !== null);
    expect(shown(stored)).toEqual(shown(live));
    expect(endings(stored)).toEqual(endings(live));
  }
});

test("a call's description is redacted, survives invalid arguments, and never reaches the model", async () => {
  const script = [
    calls(["grep", { pattern: API_KEY, path: "." }], ["read", { path: "a.txt", offset: "x" }]),
    say("Done."),
  ];
  await using app = await startApp({ script });
  const host = startHost(app);
  await host.run();
  expect(host.of("tool.started").map(({ display }) => display)).toEqual([
    { kind: "search", verb: "Search", subject: "[redacted]", paths: ["."] },
    { kind: "read", verb: "Read", paths: ["a.txt"] },
  ]);
  expect(app.model.requests[1].raw).not.toContain(`"verb"`);
});
