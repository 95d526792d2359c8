/** One tab, and what has happened in it. */
import type { HTTPRequest, Page } from "puppeteer-core";
import { messageOf } from "../../lib/errors.ts";
import { cutEnd } from "../../lib/text.ts";

const MAX_PROBLEMS = 200;
const MAX_PROBLEM_CHARS = 2_000;
/** How long the network must be silent for an action to count as done. */
const QUIET_MS = 150;
/** A request that is open for longer is a stream or a poll, and is not waited for. */
const MAX_REQUEST_WAIT_MS = 2_000;

export class Tab {
  /** Errors, warnings and failed requests since the page was loaded. */
  problems: string[] = [];
  hasCrashed = false;
  readonly #requests = new Map<HTTPRequest, number>();
  #busyAt = 0;
  #leavingAt = -Infinity;
  #isLoading = false;

  private constructor(readonly page: Page) {}

  static async watch(page: Page): Promise<Tab> {
    const tab = new Tab(page);
    tab.#watchRequests();
    page.on("error", () => {
      tab.hasCrashed = true;
    });
    page.on("pageerror", (error) =>
      tab.#note(`Uncaught ${error instanceof Error ? (error.stack ?? error.message) : messageOf(error)}`),
    );
    page.on("console", (message) => {
      if (!["error", "warn", "assert"].includes(message.type()) || message.text().startsWith("Failed to load resource"))
        return;
      const { url, lineNumber = 0 } = message.location();
      tab.#note(`${message.type()}: ${message.text()}${url ? ` (${url}:${lineNumber + 1})` : ""}`);
    });
    const cdp = await page.createCDPSession();
    const { targetInfo } = await cdp.send("Target.getTargetInfo");
    const setLoading = (frameId: string, isLoading: boolean) => {
      if (frameId !== targetInfo.targetId) return;
      tab.#isLoading = isLoading;
      tab.#leavingAt = -Infinity;
    };
    cdp.on("Page.frameStartedLoading", ({ frameId }) => setLoading(frameId, true));
    cdp.on("Page.frameStoppedLoading", ({ frameId }) => setLoading(frameId, false));
    const leave = () => (tab.#leavingAt = performance.now());
    cdp.on("Page.windowOpen", leave);
    cdp.on("Page.frameRequestedNavigation", ({ frameId }) => frameId === targetInfo.targetId && leave());
    tab.stopLoading = () => cdp.send("Page.stopLoading");
    // Not awaited: the answer comes only when the first page has, which may be waiting at the gate.
    void Promise.all([cdp.send("Page.enable"), page.setCacheEnabled(false)]).catch(() => {});
    return tab;
  }

  stopLoading = async () => {};

  /** Call it after an action, which may take a moment to start a request. */
  touch() {
    this.#busyAt = performance.now();
  }

  get isLoading() {
    return this.#isLoading && !this.page.isClosed();
  }

  /** It has asked for another page or a new tab, of which nothing is to be seen yet. */
  get isLeaving() {
    return performance.now() - this.#leavingAt < MAX_REQUEST_WAIT_MS;
  }

  get isQuiet() {
    const now = performance.now();
    const isFetching = this.#requests.values().some((since) => now - since < MAX_REQUEST_WAIT_MS);
    return !this.isLoading && !isFetching && now - this.#busyAt > QUIET_MS;
  }

  #watchRequests() {
    const { page } = this;
    const done = (request: HTTPRequest) => this.#requests.delete(request) && this.touch();
    page.on("request", (request) => {
      if (request.isNavigationRequest() && request.frame() === page.mainFrame()) this.problems = [];
      this.#requests.set(request, performance.now());
    });
    page.on("requestfinished", done);
    page.on("requestfailed", (request) => {
      done(request);
      const why = request.failure()?.errorText;
      if (why !== "net::ERR_ABORTED") this.#note(`${request.method()} ${request.url()} failed: ${why}`);
    });
    page.on("response", (response) => {
      if (response.status() < 400 || response.url().endsWith("/favicon.ico")) return;
      this.#note(`${response.request().method()} ${response.url()} answered ${response.status()}`);
    });
  }

  /** The first ones are kept: they are the causes. */
  #note(problem: string) {
    if (this.problems.length < MAX_PROBLEMS) this.problems.push(cutEnd(problem, MAX_PROBLEM_CHARS));
  }
}
