/** How long one call waits for its page. Time at the gate does not count. */
import { sleep } from "../../lib/wait.ts";
import type { Passage } from "./passage.ts";
import type { SessionBrowser } from "./session-browser.ts";

const LOOK_MS = 25;
/** A page that polls is never quiet. */
const MAX_SETTLE_MS = 3_000;

export const CRASHED = "The browser crashed, or its last tab was closed. Use open, which starts it again.";

export class Patience {
  constructor(
    private readonly browser: SessionBrowser,
    private readonly passage: Passage,
    private readonly seconds: number,
    private readonly signal: AbortSignal,
  ) {}

  /** A page that does not load is stopped. One that does not answer even then takes the browser with it. */
  async for<T>(work: Promise<T>, extraSeconds = 0): Promise<T> {
    const { browser, seconds } = this;
    let isDone = false;
    const finish = () => (isDone = true);
    const finished = work.then(finish, finish);
    if (await this.#within((seconds + extraSeconds) * 1000, () => isDone, finished)) return work;
    if (browser.tab.isLoading) {
      this.#stopLoading();
      if (await this.#within(seconds * 1000, () => isDone, finished)) return work;
    }
    await browser.close();
    throw new Error(`The page did not answer within ${seconds} s, so the browser was closed. Use open to start again.`);
  }

  /** Until what an action set off has come to rest. */
  async settle() {
    const { browser, passage } = this;
    browser.tab.touch();
    await this.#within(MAX_SETTLE_MS, () => browser.tab.isQuiet && (!browser.tab.isLeaving || !!passage.refusal));
    await this.#within(this.seconds * 1000, () => !browser.tab.isLoading && !browser.downloads.isBusy);
    if (browser.tab.isLoading) this.#stopLoading();
  }

  /** Whether `isDone` came to hold in time. `wake` saves waiting for the next look. */
  async #within(ms: number, isDone: () => boolean, wake?: Promise<unknown>): Promise<boolean> {
    const { browser, passage, signal } = this;
    for (let left = ms; passage.isAtGate || !isDone(); left -= passage.isAtGate ? 0 : LOOK_MS) {
      if (!browser.isAlive) throw new Error(CRASHED);
      if (left <= 0) return false;
      const nextLook = sleep(LOOK_MS, signal);
      await (wake && !isDone() ? Promise.race([nextLook, wake]) : nextLook);
    }
    return true;
  }

  #stopLoading() {
    this.browser.note(`The page had not loaded after ${this.seconds} s, and was stopped.`);
    void this.browser.tab.stopLoading().catch(() => {});
  }
}
