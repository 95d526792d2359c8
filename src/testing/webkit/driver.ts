/** WebKitGTK's MiniBrowser on a virtual screen, driven over WebDriver. It has Safari's engine. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startDesktop } from "../desktop.ts";
import { eventually } from "../process.ts";

export async function openWebKit(url: string) {
  if (!Bun.which("WebKitWebDriver")) throw new Error("Install webkit2gtk-driver and xvfb.");
  await using stack = new AsyncDisposableStack();
  const home = mkdtempSync(join(tmpdir(), "xagent-webkit-"));
  stack.defer(() => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));
  const desktop = stack.use(await startDesktop());
  // The driver cannot pick a port and tell it.
  const free = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
  const { port } = free;
  free.stop(true);
  const driver = Bun.spawn(["WebKitWebDriver", `--port=${port}`], {
    env: {
      PATH: process.env.PATH,
      HOME: home,
      ...desktop.env,
      WEBKIT_DISABLE_COMPOSITING_MODE: "1",
      NO_AT_BRIDGE: "1",
    },
    stdout: "ignore",
    stderr: "ignore",
    detached: true,
  });
  stack.defer(async () => {
    process.kill(-driver.pid, "SIGKILL");
    await driver.exited;
  });

  async function request<Value = string>(path: string, body?: object) {
    const options = body && { method: "POST", body: JSON.stringify(body) };
    const response = await fetch(`http://127.0.0.1:${port}${path}`, options);
    const { value } = (await response.json()) as { value: Value };
    if (!response.ok) throw new Error(`WebDriver ${path}: ${JSON.stringify(value)}`);
    return value;
  }

  await eventually(() => request("/status").catch(() => undefined));
  const { sessionId } = await request<{ sessionId: string }>("/session", {
    capabilities: { alwaysMatch: { timeouts: { implicit: 30_000 } } },
  });
  const command = <Value = string>(path: string, body?: object) => request<Value>(`/session/${sessionId}${path}`, body);
  /** Waits for the element, and gives its path in WebDriver. */
  const find = async (value: string) =>
    `/element/${Object.values(await command<object>("/element", { using: "xpath", value }))[0]}`;
  await command("/window/rect", { width: 390, height: 780 });
  await command("/url", { url });

  const owned = stack.move();
  return {
    command,
    textOf: async (xpath: string) => command(`${await find(xpath)}/text`),
    type: async (label: string, text: string) =>
      command(`${await find(`//*[@aria-label="${label}"][not(ancestor::*[@disabled])]`)}/value`, { text }),
    press: async (name: string) =>
      command(
        `${await find(`//button[.="${name}" or @aria-label="${name}"][not(ancestor-or-self::*[@disabled])]`)}/click`,
        {},
      ),
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
}
