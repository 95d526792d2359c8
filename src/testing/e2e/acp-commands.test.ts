import { expect, test } from "bun:test";
import { startEditor } from "../acp-editor.ts";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";

const shown = ({ content = [] }) => content.map((part) => part.content.text).join("\n");

test("a command's output shows while it runs, and only its end is sent again", async () => {
  const command = "seq 1 20000; until [ -e go ]; do sleep 0.02; done; echo last words; exit 3";
  await using app = await startApp({
    script: [call("bash", { command }), say("Done.")],
    config: { permission: "auto" },
  });
  const session = await (await startEditor(app)).open();
  const turn = session.prompt();
  const running = await eventually(() => session.calls().find((found) => shown(found).includes("\n19999\n")));
  expect(running).toMatchObject({ kind: "execute", status: "in_progress", title: `bash ${command}` });
  expect(shown(running).length).toBeLessThan(8_100);

  app.write({ go: "" });
  await turn;
  expect(session.calls()).toMatchObject([{ status: "failed" }]);
  expect(shown(session.calls()[0])).toContain("last words");
});

test("a request shows all of a command, whatever it holds, and what a grant exposes", async () => {
  const filler = "x".repeat(20_000);
  const command = `: '${filler}\n\`\`\`\n\x1b]0;'; echo between; : '\x07'`;
  await using app = await startApp({ script: [call("bash", { command, grants: ["gh"] }), say("Done.")] });
  const editor = await startEditor(app);
  const turn = (await editor.open()).prompt();
  const { toolCall, press } = await editor.asked();
  expect(toolCall.content.map((part) => part.content.text)).toEqual([
    expect.stringMatching(/The gh grant exposes: \S/),
    `\`\`\`\`sh\n: '${filler}\n\`\`\`\n\\u{1b}]0;'; echo between; : '\\u{7}'\n\`\`\`\``,
    "It runs in the sandbox, with that access added.",
  ]);
  press("reject");
  expect(await turn).toBe("end_turn");
});

test("a cancel ends a running command", async () => {
  await using app = await startApp({ script: [call("bash", { command: "echo started; sleep 600" })] });
  const editor = await startEditor(app);
  const session = await editor.open();
  const turn = session.prompt();
  (await editor.asked()).press("allow");
  await eventually(() => session.calls().find((found) => shown(found).includes("started")));
  await session.cancel();
  expect(await turn).toBe("cancelled");
  expect(session.calls()).toMatchObject([{ status: "failed" }]);
});
