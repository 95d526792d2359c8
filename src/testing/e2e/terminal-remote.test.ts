import { expect, test } from "bun:test";
import { join } from "node:path";
import jsQR from "jsqr";
import { startApp } from "../app.ts";
import { askToPair, postBytes } from "../device.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { openTerminal, spawnTerminal } from "../terminal.ts";

const config = { remote: { bind: "127.0.0.1" } };
const LINK = /http:\/\/127\.0\.0\.1:\d+\/#[\w-]{43}/;
const linkOn = (screen) => LINK.exec(screen.replace(/\n /g, ""))?.[0];

/** What a camera reads from the painted screen. It does not try the inverse, as some cannot. */
async function scan(app, terminal, name) {
  const path = join(process.env.SCREENSHOTS ?? app.scratch, `remote-${name}.png`);
  const { pixels, width, height } = await terminal.screenshot(path);
  return jsQR(new Uint8ClampedArray(pixels), width, height, { inversionAttempts: "dontInvert" })?.data;
}

test.each([
  ["dark", [80, 24], {}],
  ["light", [80, 24], {}],
  ["dark", [60, 24], { NO_COLOR: "1" }],
])("the QR code on a %s screen of %j gives the link", async (scheme, size, env) => {
  await using app = await startApp({ config });
  await using terminal = spawnTerminal(app, { args: ["--remote-control"], scheme, size, env });
  const link = linkOn(await terminal.until(linkOn));
  expect(await scan(app, terminal, `${scheme}-${size[0]}`)).toBe(link);
  expect((await fetch(link)).status).toBe(200);
});

test("a window too small for the code says so, and still has the link and the menu", async () => {
  await using app = await startApp({ config });
  await using terminal = spawnTerminal(app, { args: ["--remote-control"], size: [40, 20] });
  expect(await terminal.until(linkOn)).toMatch(/Enlarge the window.*Copy the link.*Stop/s);
});

test("a phone is allowed at the terminal, drives the session in sight, and is unpaired", async () => {
  await using app = await startApp({
    config,
    script: [call("bash", { command: "true", scope: "outside" }), say("Done.")],
  });
  await using terminal = await openTerminal(app, { args: ["--auto", "--model", "lab/qwen"] });
  terminal.send("/rc sideways");
  await terminal.until("takes off, tailscale, lan");
  terminal.press("ctrl+u");
  terminal.send("/rc");
  const first = linkOn(await terminal.until(linkOn));
  terminal.press("enter");
  await terminal.until("Copied the link.");
  expect(terminal.copied).toEqual([first]);
  terminal.click("Make a new link");
  const link = linkOn(await terminal.until((screen) => linkOn(screen) && linkOn(screen) !== first));

  terminal.press("escape");
  await terminal.until("remote on");
  const phone = await askToPair(link, "Safari on iPhone");
  await terminal.until("pairing request: /rc");
  terminal.send("/rc");
  expect(await terminal.until("enter answers")).toMatch(new RegExp(`Safari on iPhone asks.*${phone.code}`, "s"));
  await scan(app, terminal, "request");
  // Enter straight after typing is the end of a sentence, not an answer.
  const written = terminal.raw().length;
  terminal.send("and so on");
  await eventually(() => terminal.raw().slice(written).includes("enter answers"));
  expect(await phone.call("device.status")).toEqual({ result: { paired: false } });
  terminal.press("enter");
  await terminal.until("Unpair Safari on iPhone");

  const ended = (async () => {
    for (let after; ; ) {
      const { result, ended } = await phone.call("sessions.events", { after, wait: true, limit: 100 });
      if (ended) return ended;
      after = result.cursor;
    }
  })();
  await terminal.until("Safari on iPhone · connected");
  expect(await scan(app, terminal, "paired")).not.toBe(link);
  terminal.press("escape");
  await terminal.until("phone connected");

  await phone.call("sessions.send", { prompt: "Tidy up." });
  await terminal.until("Run outside the sandbox?");
  const { events } = (await phone.call("sessions.events", { wait: false, limit: 100 })).result;
  const { decisionId } = events.find(({ type }) => type === "decision.requested").decision;
  await phone.call("decisions.answer", { decisionId, allow: false });
  await terminal.until((screen) => screen.includes("Done.") && !screen.includes("Run outside the sandbox?"));
  expect(terminal.text()).toMatch(/Tidy up\.\s+from the phone/);
  await scan(app, terminal, "conversation");
  const { runs } = JSON.parse((await app.cli(["rpc", "runs", "list", "{}"])).stdout);
  const stored = JSON.parse(
    (await app.cli(["rpc", "runs", "events", JSON.stringify({ runId: runs[0].runId })])).stdout,
  );
  expect(stored.events[0].pins).toMatchObject({ model: "lab/qwen", permission: "auto" });

  terminal.send("/rc");
  await terminal.until("Unpair Safari on iPhone");
  terminal.press("down", "down", "enter");
  expect(await ended).toBe("This device was unpaired at the computer.");
  await terminal.until("No device is paired");
  for (let count = 0; count < 5; count++) await postBytes(link, "/pair", new Uint8Array(100));
  await terminal.until("The link was replaced after 5");
  terminal.click("Stop");
  expect(await terminal.until("Remote control is off.")).not.toContain("remote on");
});

test("it ends with /rc off, with a change of session, and with the terminal", async () => {
  await using app = await startApp();
  await using terminal = await openTerminal(app);
  for (const command of ["/rc off", "/new", "/quit"]) {
    terminal.send("/remote-control 127.0.0.1");
    const link = linkOn(await terminal.until(linkOn));
    const phone = await askToPair(link);
    const told = phone.call("device.status", { wait: true });
    await Promise.all([phone.call("device.status"), terminal.until(phone.code)]);
    terminal.press("escape");
    await terminal.until("pairing request: /rc");
    terminal.send(command);
    expect((await told).ended).toMatch(/turned off|has ended/);
    await eventually(() => fetch(link).then(() => false, Boolean));
  }
  expect(await terminal.child.exited).toBe(0);
});
