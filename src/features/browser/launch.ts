/** Starts the installed browser on a throwaway profile, with the DevTools protocol on a pipe. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import puppeteer, { type Browser, type Page } from "puppeteer-core";
import { messageOf } from "../../lib/errors.ts";
import { expandTilde } from "../../lib/paths.ts";
import { firstLine } from "../../lib/text.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { trustedPath } from "../../sandbox/boundary/trusted-path.ts";
import { makeTempFolder } from "../../sandbox/platform/temp-folder.ts";
import { browserConfig } from "./config.ts";
import type { BrowserHosts } from "./hosts.ts";
import { ElementRefs, outlineOf } from "./outline.ts";

const PROGRAMS = [
  "google-chrome",
  "google-chrome-stable",
  "chromium",
  "chromium-browser",
  "microsoft-edge",
  "microsoft-edge-stable",
  ...["Google Chrome", "Chromium", "Microsoft Edge"].map((name) => `/Applications/${name}.app/Contents/MacOS/${name}`),
];

/** All that the browser sees of the environment. No key is among it. */
const VARIABLES = /^(HOME|LANG|LC_\w+|TZ|DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|(HTTPS?|ALL|NO)_PROXY)$/i;

const QUIET_FLAGS = [
  "--disable-component-update",
  "--disable-domain-reliability",
  "--disable-quic",
  "--no-default-browser-check",
  "--no-pings",
];

const PREFERENCES = {
  // Chrome itself then refuses every other scheme, in frames too, and hands no link to another program.
  policy: { url_blocklist: ["*"], url_allowlist: ["http://*", "https://*", "about:*", "blob:*"] },
  // A page that is loaded ahead of time has passed no gate.
  net: { network_prediction_options: 2 },
  credentials_enable_service: false,
};

export interface ChromeProcess {
  browser: Browser;
  /** A private folder that goes with the browser. */
  folder: string;
  /** It may be called again. */
  close(): Promise<void>;
}

/** A tab may be gone again before `use` is done with it, so a failure is ignored. */
export function onNewPage(browser: Browser, use: (page: Page) => Promise<void>) {
  browser.on("targetcreated", (target) => {
    target
      .page()
      .then((page) => page && use(page))
      .catch(() => {});
  });
}

function findChrome(named: string | undefined, PATH: string): string {
  const found = (named ? [expandTilde(named)] : PROGRAMS)
    .map((name) => Bun.which(name, { PATH, cwd: "/" }))
    .find(Boolean);
  if (found) return found;
  throw new XagentError(
    "invalid_config",
    named
      ? `browser.path names ${named}, which is not a program. Correct it in config.json.`
      : "No Chrome, Chromium or Edge is on the PATH. Install one, or name it in config.json as browser.path.",
  );
}

export async function launchChrome(
  services: Services,
  { visible, writable, hosts }: { visible: boolean; writable?: string[]; hosts?: BrowserHosts },
): Promise<ChromeProcess> {
  const { path, args: own = [] } = browserConfig.read(services.userConfig()) ?? {};
  const PATH = trustedPath(services, writable);
  const executablePath = findChrome(path, PATH);
  const temp = makeTempFolder();
  const profile = join(temp.path, "profile");
  mkdirSync(join(profile, "Default"), { recursive: true });
  writeFileSync(join(profile, "Default", "Preferences"), JSON.stringify(PREFERENCES));
  const inherited = Object.entries(services.env).filter(([name]) => VARIABLES.test(name));
  let closing: PromiseLike<void> | undefined;
  const close = async () => {
    hosts?.close();
    closing ??= temp[Symbol.asyncDispose]();
    return closing;
  };
  try {
    const args = (await hosts?.start(own)) ?? own;
    const browser = await puppeteer.launch({
      executablePath,
      // Chrome exits when this pipe closes, so it dies with xagent, even after a SIGKILL.
      pipe: true,
      headless: !visible,
      userDataDir: profile,
      defaultViewport: visible ? null : { width: 1280, height: 800 },
      // Chrome's own sandbox refuses to start as root. The second flag hides the banner about that.
      args: [...QUIET_FLAGS, ...(process.getuid?.() === 0 ? ["--no-sandbox", "--test-type"] : []), ...args],
      ignoreDefaultArgs: ["--disable-popup-blocking", "--enable-automation"],
      env: { ...Object.fromEntries(inherited), PATH, XDG_CONFIG_HOME: temp.path, XDG_CACHE_HOME: temp.path },
      handleSIGINT: false,
      handleSIGTERM: false,
      handleSIGHUP: false,
    });
    // The profile is thrown away, so there is nothing to shut down cleanly, and a kill cannot hang.
    const pid = browser.process()?.pid;
    if (pid) temp.killFirst(pid);
    // At once, since the id of a process that has ended is reused later.
    browser.on("disconnected", close);
    return { browser, folder: temp.path, close };
  } catch (error) {
    await close();
    throw new XagentError(
      "invalid_config",
      `${executablePath} did not start (${firstLine(messageOf(error), 300)}). Run it yourself to see why.`,
    );
  }
}

/** For `xagent doctor`: the browser runs a page's script, outlines it and draws it, with no network. */
export async function checkBrowser(services: Services): Promise<string> {
  const { browser, close } = await launchChrome(services, { visible: false });
  try {
    const page = await browser.newPage();
    await page.setContent("<script>document.write('<button>' + 6 * 7 + '</button>')</script>");
    const outline = (await outlineOf(page, new ElementRefs())).join("\n");
    if (!outline.includes('button "42"'))
      throw new Error("The browser started, but did not show an offline page. Update it.");
    await page.screenshot();
    return `${await browser.version()} showed an offline page.`;
  } finally {
    await close();
  }
}
