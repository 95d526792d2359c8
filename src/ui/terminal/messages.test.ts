import { expect, test } from "bun:test";
import { inTerminalWords, resultWithoutIds, withMcpAdvice, withoutIds } from "./messages.ts";

const [RUN, SESSION] = ["run_0123456789abcdef", "ses_0123456789abcdef"];

test.each([
  ["To review it, run `xagent trust`.", "To review it, run /trust."],
  ["`xagent doctor --salvage` copies it.", "`xagent doctor --salvage` (in a shell) copies it."],
  [`To take it back: xagent runs undo ${RUN}`, `To take it back: \`/undo ${RUN}\``],
  ["Run `xagent login openai --account work`.", "Run /login openai."],
  ["Check the name (xagent models lists them).", "Check the name (/model lists them)."],
  ["Choose one with `xagent models --use <provider/id>`.", "Choose one with /model."],
  ["wiki is turned off. To turn it on: xagent plugins enable wiki", "wiki is turned off. To turn it on: /plugins"],
  ["Sign in, with: xagent mcp login 'my server'", "Sign in, with: /mcp, then Ctrl+Y"],
  [`Attempt 2's change: xagent runs diff ${RUN}`, `Attempt 2's change: \`/diff ${RUN}\``],
  [`${RUN} did not change a. \`xagent runs diff ${RUN}\` shows it.`, "That run did not change a. /diff shows it."],
  [`The snapshot of ${RUN} is gone. ${RUN} ended.`, "The snapshot of that run is gone. That run ended."],
  [
    `Session ${SESSION} is running ${RUN}. Wait for it, steer it or interrupt it.`,
    "The session has a live run. Wait for it, or press Esc.",
  ],
  [`There is no run ${RUN}. \`xagent runs\` lists them.`, `There is no run ${RUN}. /trajectory lists them.`],
])("%s", (message, shown) => expect(inTerminalWords(message)).toBe(shown));

test.each([
  "It needs a filter, and xagent runs none.",
  `In a shell, \`xagent sessions remove ${SESSION}\` deletes it.`,
  `\`/undo ${RUN} --uncertain\` takes them back.`,
  `Exported to /work/${SESSION}.md`,
])("stays as it is: %s", (message) => expect(inTerminalWords(message)).toBe(message));

test("the words of the person, a hook or a server stay as they are", () => {
  const text = `First run \`xagent trust\`, as in ${RUN}.`;
  for (const code of ["denied", "hook", "hook_message"]) expect(inTerminalWords(text, code)).toBe(text);
  expect(withMcpAdvice(`${text} Sign in, with: xagent mcp login a`)).toBe(`${text} Sign in, with: /mcp, then Ctrl+Y`);
});

test.each([
  ["spawn_subagent", `Started ${RUN}. Collect its result with wait_subagents.`, "Started."],
  ["wait_subagents", `Subagent ${RUN}, "A": completed\nSee ${RUN}.`, `Subagent "A": completed\nSee ${RUN}.`],
  ["history", `Hits:\n${RUN}, page 1, 2026-01-02: fix it`, "Hits:\npage 1, 2026-01-02: fix it"],
  ["bash", `Subagent ${RUN}, "A"`, `Subagent ${RUN}, "A"`],
])("a result of %s loses only the ids that xagent wrote", (tool, text, shown) =>
  expect(resultWithoutIds({ tool, text, isError: false })).toBe(shown),
);

test("a record loses its ids, and a tool's arguments keep their own", () => {
  const args = { messageId: "mail-7", runIds: [RUN], tags: [] };
  expect(withoutIds({ callId: "toolu_1", args, details: { results: [{ runId: RUN, title: "A" }] } })).toEqual({
    args: { messageId: "mail-7", tags: [] },
    details: { results: [{ title: "A" }] },
  });
});
