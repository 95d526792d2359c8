/** The installed Chromium, for tests. Every name under `.test` leads to loopback, and no other name leads anywhere. */

import { chromium } from "playwright-core";
import { lacks } from "./process.ts";

const PROGRAMS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

const CHROMIUM = process.env.CHROMIUM || PROGRAMS.map((name) => Bun.which(name)).find(Boolean) || undefined;

export const lacksChromium = lacks(CHROMIUM);

/** It takes a second or so, so share one between the tests of a file. */
export function launchChromium() {
  if (!CHROMIUM) throw new Error("Install Chromium, or name its executable in CHROMIUM.");
  return chromium.launch({
    executablePath: CHROMIUM,
    args: ["--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
  });
}
