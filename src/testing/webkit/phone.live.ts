/** The phone's page in WebKit, the engine of every browser on an iPhone: npm run test:webkit */
import { expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { openWebKit } from "./driver.ts";

test("in WebKit the page pairs, sends, approves with a note, and reloads", async () => {
  await using app = await startApp({
    script: [call("write", { path: "a.txt", content: "new\n" }), say("Written **once** &amp; for all.")],
  });
  const host = startHost(app);
  const { sessionId } = await host.call("sessions.create", { cwd: app.repo });
  const { url } = await host.call("remote.start", { sessionId, bind: "127.0.0.1" });
  await using page = await openWebKit(url);

  const code = await page.textOf('//*[@class="code"]');
  const { request } = await host.call("remote.status", { sessionId });
  expect(request).toMatchObject({ label: expect.stringContaining("Safari"), code });
  await host.call("remote.confirm", { sessionId, requestId: request?.requestId ?? "", allow: true });

  await page.type("Message", "Write it.");
  await page.press("Send");
  await page.type("Note", "Only this file.");
  if (process.env.SCREENSHOTS)
    await Bun.write(
      `${process.env.SCREENSHOTS}/phone-webkit.png`,
      Buffer.from(await page.command<string>("/screenshot"), "base64"),
    );
  await page.press("Allow");
  const reply = '//*[@role="log"]//p[strong]';
  expect(await page.textOf(reply)).toBe("Written once & for all.");
  expect([app.read("a.txt"), app.model.requests[1]?.newText]).toEqual([
    "new\n",
    expect.stringContaining("Only this file."),
  ]);

  await page.command("/refresh", {});
  expect(await page.textOf(reply)).toBe("Written once & for all.");
});
