/** The question about a host, in the terminal, an editor and a phone. */
import { afterAll, expect, test } from "bun:test";
import { startEditor } from "../acp-editor.ts";
import { startApp } from "../app.ts";
import { lacksChromium, launchChromium } from "../chromium.ts";
import { call, say } from "../model-server/script.ts";
import { inOwnNetwork } from "../own-network.ts";
import { openPhone } from "../phone.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { served, startSite } from "../site.ts";
import { openTerminal, untilCard, untilSettled } from "../terminal.ts";

const GET = "curl -sS http://a.test/";
const JOB = { command: `until [ -e go ]; do sleep 0.05; done; ${GET} > got`, background: true };

/** It has no package manager, so none is asked. */
async function start(input) {
  const script = [call("bash", input), say("Started.")];
  const app = await startApp({ script, config: { permission: "auto", sandbox: { network: [] } } });
  app.sh("mkdir ../bin; for name in bash sh curl sleep git; do ln -s $(command -v $name) ../bin; done; touch got");
  app.env.PATH = `${app.scratch}/bin`;
  return app;
}

await inOwnNetwork(import.meta.path, () => {
  const site = startSite({ "/": served("text/plain", "hello") }, undefined, { hostname: "0.0.0.0", port: 80 });
  afterAll(() => site[Symbol.dispose]());

  test("the terminal shows a job's host and command after its run, and /permissions revokes the yes", async () => {
    await using app = await start(JOB);
    await using terminal = await openTerminal(app, { size: [100, 30] });
    terminal.send("go");
    await untilSettled(terminal, "Started.");
    app.write({ go: "" });
    const card = await untilCard(terminal, "Let this job reach this host?");
    expect(card).toMatch(/Host: a\.test.*curl -sS.*Allow once.*Allow for this project.*Always allow.*Deny/s);
    terminal.click("Always allow");
    await eventually(() => app.read("got") === "hello");
    terminal.send("/permissions");
    await terminal.until(/Remembered for every workspace\n +✓ net: a\.test/);
    terminal.press("down", "ctrl+x");
    await terminal.until("No approval is remembered.");
  });

  test("an editor is asked between turns", async () => {
    await using app = await start(JOB);
    const editor = await startEditor(app);
    expect(await (await editor.open()).prompt()).toBe("end_turn");
    app.write({ go: "" });
    const request = await editor.asked();
    expect(request.options.map(({ name }) => name)).toEqual([
      "Allow once",
      "Allow for this project",
      "Always allow",
      "Reject",
    ]);
    expect(JSON.stringify(request.toolCall.content)).toMatch(/Host: a\.test.*curl -sS/);
    request.press("allow_workspace");
    await eventually(() => app.read("got") === "hello");
  });

  test.skipIf(lacksChromium)("a phone can allow a host for the project", async () => {
    await using app = await start({ command: GET });
    await using browser = await launchChromium();
    const host = startHost(app);
    const { sessionId } = await host.call("sessions.create", { cwd: app.repo });
    await using phone = await openPhone(
      browser,
      (await host.call("remote.start", { sessionId, bind: "127.0.0.1" })).url,
    );
    const { request } = await host.call("remote.status", { sessionId });
    await host.call("remote.confirm", { sessionId, requestId: request.requestId, allow: true });
    await phone.shows("Connected");
    const { runId } = await host.start({ sessionId, attended: true });
    await phone.shows("Host: a.test");
    await phone.page.getByRole("radio", { name: "Allow for this project" }).tap();
    await phone.screenshot("host");
    await phone.tap("Allow");
    await host.call("runs.wait", { runId });
    expect(host.of("tool.completed")[0].text).toBe("hello");
    expect((await host.call("approvals.list", {})).approvals).toMatchObject([
      { scope: "workspace", subject: "net:a.test" },
    ]);
  });
});
