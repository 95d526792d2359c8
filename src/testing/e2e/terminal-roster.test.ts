import { expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { familyModel } from "../family-model.ts";
import { call, calls, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal, SIZES, untilSettled } from "../terminal.ts";

const tasks = (...statuses) =>
  call("checklist_write", { items: statuses.map((status, at) => ({ text: `Task ${at}`, status })) });

/** Three children: one reports, one fails, and one stays half done until it is let go. */
async function family() {
  const held = Promise.withResolvers();
  const slow = [tasks("done", "in_progress"), held.promise.then(() => tasks("done", "done")), say("Mended.")];
  const spawns = calls(
    ["spawn_subagent", { title: "Trace it", brief: "BRIEF-A", agent: "explorer" }],
    ["spawn_subagent", { title: "Mend it", brief: "BRIEF-B" }],
    ["spawn_subagent", { title: "Check it", brief: "BRIEF-C", agent: "critic" }],
  );
  const parent = [spawns, call("wait_subagents")];
  const app = await startApp({
    files: { "a.txt": "needle\n", ".xingular/agents/critic.md": "---\ndescription: Checks.\ncolor: red\n---\nCheck." },
    script: familyModel(({ newText }) => parent.shift() ?? say(newText.includes("next") ? "Anew." : "All ended."), {
      "BRIEF-A": [call("read", { path: "a.txt" }), say("It is in a.txt.")],
      "BRIEF-B": () => slow.shift(),
      "BRIEF-C": [{ status: 400 }],
    }),
  });
  return Object.assign(app, { letGo: held.resolve });
}

const rosterWith = (row) => new RegExp(`\\n\\n  ✓ explorer  Trace it\\n  ${row}\\n  ✗ critic    Check it$`);
const AT_WORK = rosterWith("● subagent  Mend it   (1 of 2 tasks|1/2) · Task 1");
const ENDED = rosterWith("✓ subagent  Mend it   (2 of 2 tasks|2/2)");
const ROWS_AT_WORK = /✓ Subagent Trace it\n● Subagent Mend it\n✗ Subagent Check it/;

test.concurrent.each(SIZES)("at %ix%i, the roster ends the screen until the next run starts", async (...size) => {
  await using app = await family();
  await using terminal = await openTerminal(app, { size });
  terminal.send("go");
  await terminal.until(AT_WORK);
  expect(terminal.lines().at(-5)).toEndWith("· main");
  expect(terminal.lines().slice(0, -5).join("\n")).toMatch(ROWS_AT_WORK);
  const colorAt = (up) => terminal.xterm.buffer.active.getLine(size[1] - up).getCell(4);
  expect(colorAt(1).getFgColor()).toBe(0xf27d7d);
  expect(colorAt(3).getFgColor()).not.toBe(0xf27d7d);

  app.letGo();
  await untilSettled(terminal, "All ended.");
  await terminal.until(ENDED);
  expect(terminal.text()).not.toContain("● Subagent");
  terminal.send("next");
  expect(await terminal.until("Anew.")).not.toMatch(/2 of 2 tasks|2\/2/);
  expect(terminal.lines().at(-1)).not.toContain("critic");
});

test.concurrent("another process's children are shown, can be read, and go with their session", async () => {
  await using app = await family();
  const host = startHost(app);
  const { sessionId, runId } = await host.start({ prompt: "Mend the parser" });
  await host.until("checklist.updated");
  await using terminal = await openTerminal(app, { args: ["--session", sessionId], size: [120, 40] });
  await terminal.until(AT_WORK);
  await terminal.until(ROWS_AT_WORK);

  terminal.send("/subagents");
  await terminal.until(/critic +Check it +failed.*subagent +Mend it +running/s);
  terminal.send("trace");
  expect(await terminal.until("Whole transcript")).toMatch(/│ BRIEF-A\n.*│ ✓ read a\.txt\n[\s\S]*│ It is in a\.txt\./);
  terminal.press("down", "down");
  await terminal.until("needle");
  terminal.press("escape");

  terminal.send("/new");
  await terminal.untilGone("critic");
  app.letGo();
  await host.call("runs.wait", { runId });
  terminal.type("still here");
  expect(await terminal.until("still here")).not.toMatch(/Mend it|tasks/);
});
