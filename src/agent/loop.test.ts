import { afterEach, beforeEach, describe, expect, jest, test } from "bun:test";
import { textOf, textPart } from "../protocol/conversation.ts";
import { ProviderError } from "../providers/model.ts";
import { callsTools, fakeAgent, fakeTool, reply, says } from "../testing/fake-agent.ts";

const FINISHED = { code: "finished", reason: null };
const lastText = (request) => textOf(request.messages.at(-1).parts);
const resultsIn = (request) => request.messages.at(-1).results.map(({ text }) => text);
const turnOfTheLoop = () => new Promise(setImmediate);

test("a call's result goes back to the model, and each request extends the one before", async () => {
  const { run, requests, agent } = fakeAgent({
    tools: [fakeTool("look", "read")],
    turns: [callsTools("look"), says("Done.")],
  });
  expect(await run()).toEqual(FINISHED);
  expect([resultsIn(requests[1]), agent.text]).toEqual([["look"], "Done."]);
  expect(requests[1].messages.slice(0, 1)).toEqual(requests[0].messages);
});

test("reads overlap, a change runs alone, and the results keep the order of the calls", async () => {
  const log = [];
  const logging = (name, kind, turns) =>
    fakeTool(name, kind, async () => {
      log.push(`+${name}`);
      for (let turn = 0; turn < turns; turn++) await turnOfTheLoop();
      log.push(`-${name}`);
      return name;
    });
  const tools = [
    logging("a", "read", 50),
    logging("b", "read", 1),
    logging("c", "workspace", 5),
    logging("d", "read", 1),
  ];
  const { run, requests } = fakeAgent({ tools, turns: [callsTools("a", "b", "c", "d"), says("Done.")] });
  await run();
  expect(log.join(" ")).toBe("+a +b -b -a +c -c +d -d");
  expect(resultsIn(requests[1])).toEqual(["a", "b", "c", "d"]);
});

test("a tool that throws, and one that does not exist, are errors for the model and not for the run", async () => {
  const broken = fakeTool("broken", "read", () => Promise.reject(new Error("Try again.")));
  const { run, requests } = fakeAgent({ tools: [broken], turns: [callsTools("broken", "other"), says("Done.")] });
  expect(await run()).toEqual(FINISHED);
  expect(resultsIn(requests[1])).toEqual(["Try again.", "There is no tool named other. Use one of: broken."]);
});

test("a message that arrives just as the run ends is answered", async () => {
  const late = ["Use tabs."];
  const fake = fakeAgent({ turns: [says("Spaces."), says("Tabs.")], onEnd: () => late.splice(0).map(fake.send) });
  expect(await fake.run()).toEqual(FINISHED);
  expect([lastText(fake.requests[1]), fake.agent.text]).toEqual(["Use tabs.", "Tabs."]);
});

test("a hook can send the model back to work, and can end the run", async () => {
  const unfinished = { code: "unfinished", reason: "Still red." };
  const verdicts = [{ remind: "Run the tests." }, { end: unfinished }];
  const { run, requests } = fakeAgent({
    turns: [says("A."), says("B.")],
    hooks: { beforeStop: () => verdicts.shift() },
  });
  expect(await run()).toEqual(unfinished);
  expect(lastText(requests[1])).toBe("<harness>\nRun the tests.\n</harness>");
});

test("no call of a reply that was cut runs, and replies that keep being cut end the run", async () => {
  const cut = reply([textPart("And"), ...callsTools("edit").blocks], "cut");
  const { run, of, agent } = fakeAgent({ tools: [fakeTool("edit", "workspace")], turns: Array(4).fill(cut) });
  expect([(await run()).code, of("tool.started"), agent.text]).toEqual(["unfinished", [], "AndAndAndAnd"]);
});

test("an empty reply after a cut one does not make the cut text the answer", async () => {
  const { run, agent } = fakeAgent({ turns: [reply([textPart("I will now")], "cut"), reply([]), says("Done.")] });
  expect([await run(), agent.text]).toEqual([FINISHED, "Done."]);
});

test("past its budget a call is refused, and the model gets one request for a handoff", async () => {
  const turns = [callsTools("look", "look"), reply([textPart("Half done."), ...callsTools("look").blocks])];
  const { run, of, agent } = fakeAgent({ tools: [fakeTool("look", "read")], limits: { toolCalls: 1 }, turns });
  expect([(await run()).code, agent.text]).toEqual(["slice_complete", "Half done."]);
  expect([of("tool.completed").length, of("tool.refused").map(({ code }) => code)]).toEqual([1, ["budget", "budget"]]);
});

test("an overflow leads to a summary, beside which the request and the recap are restated", async () => {
  const overflow = new ProviderError("context_overflow", "Too long.", { contextWindow: 50_000 });
  const { run, requests, agent } = fakeAgent({
    tools: [fakeTool("look", "read")],
    hooks: { recap: () => "RECAP" },
    turns: [callsTools("look"), overflow, says("SUMMARY"), says("Done.")],
  });
  expect(await run()).toEqual(FINISHED);
  expect(textOf(requests[3].messages[0].parts)).toMatch(/SUMMARY.*request:\nGo\..*RECAP/s);
  expect(agent.window.contextWindow).toBe(50_000);
});

describe("the gate", () => {
  const yes = async () => ({ allow: true });
  const no = async () => ({ allow: false });
  const attended = { permission: "ask", attended: true };
  test.each([
    ["lets a change run in auto", {}, undefined],
    ["refuses it with nobody to ask", { config: { permission: "ask" } }, "needs_person"],
    ["lets it run after a yes", { config: attended, approvals: { ask: yes } }, undefined],
    ["refuses it after a no", { config: attended, approvals: { ask: no } }, "denied"],
    ["does not ask for what is remembered", { config: attended, approvals: { isRemembered: () => true } }, undefined],
    ["puts plan mode before any permission", { config: { plan: true, permission: "full" } }, "plan_mode"],
    ["puts the host before the person", { config: attended, approvals: { askHost: no, ask: yes } }, "policy"],
    ["asks when a hook requires it", { hooks: { beforeCall: () => ({ ask: "Why" }) } }, "needs_person"],
  ])("%s", async (_, options, code) => {
    const edit = jest.fn();
    const { run, of } = fakeAgent({
      ...options,
      tools: [fakeTool("edit", "workspace", edit)],
      turns: [callsTools("edit"), says("Done.")],
    });
    await run();
    expect([of("tool.refused")[0]?.code, edit.mock.calls.length]).toEqual([code, code ? 0 : 1]);
  });
});

describe("on a fake clock", () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());
  async function pass(ms) {
    await turnOfTheLoop();
    jest.advanceTimersByTime(ms);
    await turnOfTheLoop();
  }

  test("a retry waits for as long as the service asks", async () => {
    const busy = new ProviderError("provider_rate_limit", "Busy.", { retryable: true, retryAfterMs: 60_000 });
    const { run, requests } = fakeAgent({ turns: [busy, says("Done.")] });
    const running = run();
    await pass(59_999);
    expect(requests).toHaveLength(1);
    await pass(1);
    expect(await running).toEqual(FINISHED);
  });

  const outage = (details) => new ProviderError("provider_unreachable", "Down.", { retryable: true, ...details });
  async function sitOut(minutes, turns, limits) {
    const fake = fakeAgent({ tools: [fakeTool("look", "read")], turns, limits });
    let outcome;
    fake.run().then(
      ({ code }) => (outcome = code),
      ({ message }) => (outcome = message),
    );
    for (let seconds = 0; seconds < minutes * 60 && !outcome; seconds += 5) await pass(5_000);
    return { outcome, requests: fake.requests.length, workedMs: fake.agent.clock.workedMs };
  }

  test.each([{ isUnreachable: true }, { isOverloaded: true, retryAfterMs: 0 }])(
    "an outage %j is outwaited once the provider has answered",
    async (details) => {
      const down = (count) => Array(count).fill(outage(details));
      expect(await sitOut(30, [callsTools("look"), ...down(25), says("Done.")])).toEqual({
        outcome: "finished",
        requests: 27,
        workedMs: 0,
      });
      expect((await sitOut(29, [callsTools("look"), ...down(99)])).outcome).toBeUndefined();
      expect((await sitOut(3, [callsTools("look"), ...down(99)], { waitMinutes: 2 })).outcome).toContain(
        "limits.waitMinutes",
      );
      expect(await sitOut(1, down(99))).toMatchObject({ outcome: "Down. (Tried 5 times.)" });
    },
  );

  test("replies that keep breaking are not outwaited, since each is paid for", async () => {
    expect((await sitOut(10, [callsTools("look"), ...Array(99).fill(outage({}))])).outcome).toBe(
      "Down. (Tried 10 times.)",
    );
  });

  test("a model that never starts is given up on after three attempts", async () => {
    const silent = ({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject));
    const { run, requests } = fakeAgent({ turns: Array(5).fill(silent) });
    const failure = run().catch((error) => error);
    for (let minutes = 0; minutes < 60; minutes++) await pass(60_000);
    expect([(await failure).code, requests.length]).toEqual(["stalled", 3]);
  });

  test("a stop does not wait for a tool that ignores it, and leaves the call open for whoever settles the run", async () => {
    const stuck = fakeTool("stuck", "workspace", () => new Promise(() => {}));
    const { run, agent, of } = fakeAgent({ tools: [stuck], turns: [callsTools("stuck")] });
    const failure = run().catch((error) => error);
    await pass(0);
    agent.stop({ code: "aborted", reason: "Esc." });
    await pass(2_000);
    expect([(await failure).name, agent.runningCalls.size, of("tool.completed")]).toEqual(["AbortError", 1, []]);
  });
});
