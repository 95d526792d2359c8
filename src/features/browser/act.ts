/** One call of the browser tool: start the browser if need be, act, wait for the page, and say what it shows. */

import { flagFor } from "../../agent/permissions.ts";
import { refusalText } from "../../agent/prompt/notes.ts";
import type { ToolOutput } from "../../agent/tool.ts";
import { untrusted } from "../../agent/untrusted.ts";
import { messageOf } from "../../lib/errors.ts";
import { cutEnd, linesThatFit } from "../../lib/text.ts";
import { sleep } from "../../lib/wait.ts";
import type { Run } from "../../runtime/feature.ts";
import type { Tool, ToolContext } from "../../runtime/tool.ts";
import { netGrant } from "../../sandbox/network/rules.ts";
import { watchWork } from "../undo/index.ts";
import { ACTIONS, required } from "./actions.ts";
import { AgentBrowser } from "./agent-browser.ts";
import { browserConfig, TIMEOUT_SECONDS } from "./config.ts";
import { NavigationGuard } from "./navigation-guard.ts";
import { outlineOf } from "./outline.ts";
import { agentBrowsers } from "./registry.ts";
import type { BrowserInput } from "./tools.ts";

const IDLE_MS = 30 * 60_000;

/** A run's children share its browser, so calls take turns. */
const turns = new Map<string, { done: Promise<unknown>; idle?: Timer }>();

export function act(tool: Tool, input: BrowserInput, context: ToolContext): Promise<ToolOutput> {
  const { scratchId } = context.run;
  const before = turns.get(scratchId);
  clearTimeout(before?.idle);
  const result = Promise.resolve(before?.done).then(() => actInTurn(tool, input, context));
  const idle = setTimeout(() => turns.delete(scratchId) && agentBrowsers.get(scratchId)?.close(), IDLE_MS).unref();
  turns.set(scratchId, { done: result.catch(() => {}), idle });
  return result;
}

async function actInTurn(tool: Tool, input: BrowserInput, context: ToolContext): Promise<ToolOutput> {
  const { run } = context;
  const earlier = agentBrowsers.get(run.scratchId);
  if (earlier?.hosts.canEnforce(run) === false) await earlier.close();
  let browser = agentBrowsers.get(run.scratchId);
  const hasCrashed = browser?.isAlive === false;
  if (hasCrashed || input.action === "close") await browser?.close();
  if (input.action === "close") return { text: "The browser is closed, and its profile is gone." };
  if (input.action === "open") required(input, "url");
  if (!browser || hasCrashed) {
    if (input.action !== "open") throw new Error(hasCrashed ? CRASHED : "No page is open. Use open.");
    browser = await AgentBrowser.start(run);
  }
  run.signal.throwIfAborted();

  browser.hosts.run = run;
  const guard = new NavigationGuard(tool, context, browser.hosts);
  browser.files.boundary = run.config.sandbox;
  browser.call = { guard, accept: !!input.accept };
  try {
    return await perform(browser, guard, input, context);
  } catch (error) {
    run.signal.throwIfAborted();
    if (!browser.isAlive && !browser.isClosed) throw new Error(CRASHED);
    // The message may come from the page.
    throw new Error(browser.files.unmask(cutEnd(messageOf(error), 600)));
  } finally {
    browser.call = undefined;
    await guard.settled();
  }
}

async function perform(
  browser: AgentBrowser,
  guard: NavigationGuard,
  input: BrowserInput,
  context: ToolContext,
): Promise<ToolOutput> {
  const { run } = context;
  const seconds = browserConfig.read(run.services.userConfig())?.timeoutSeconds ?? TIMEOUT_SECONDS;
  const timeout = new PageTimeout(browser, guard, seconds, run.signal);
  const mayShow = async () => {
    const address = browser.address();
    return !address || guard.allows(address);
  };

  // The page may have moved since the gate checked it.
  if (["open", "tabs"].includes(input.action) || (await mayShow())) {
    await timeout.waitFor(browser.tab.page.bringToFront());
    const action = ACTIONS[input.action as keyof typeof ACTIONS];
    const output = await timeout.waitFor<unknown>(action(browser, input, context), input.action === "wait" ? 60 : 0);
    if (output) return output as ToolOutput;
    await timeout.settle();
  }

  async function describePage(): Promise<ToolOutput> {
    // Going back and switching tabs load nothing, so the guard has not seen them.
    const lines = (await mayShow()) ? await timeout.waitFor(outlineOf(browser.tab.page, browser.refs)) : undefined;
    const refused = guard.refusal ? `The way led to another origin. ${refusalText(guard.refusal)}\n` : "";
    const text = lines ? await timeout.waitFor(reportPage(browser, lines, input.offset ?? 0, context)) : "";
    return { text: refused + text, isError: !!refused || !lines, details: { url: browser.address()?.href ?? null } };
  }
  const { page } = browser.tab;
  return describePage().catch(async (error) => {
    // A tab that closes itself can go while it is read. The one behind it is then shown.
    if (!page.isClosed() && !(error instanceof Error && error.name === "TargetCloseError")) throw error;
    await timeout.settle();
    return describePage();
  });
}

/** What the model is told after an action: where the page is, what happened there, and a part of its outline. */
async function reportPage(browser: AgentBrowser, lines: string[], offset: number, { run, maxChars }: ToolContext) {
  const { tab, files, notes, downloads } = browser;
  const title = cutEnd(await tab.page.title(), 200);
  const saved: string[] = [];
  const shown = [
    `URL: ${cutEnd(tab.page.url(), 300)}`,
    `Title: ${title}`,
    ...notes.splice(0),
    ...refusedHosts(browser, run),
    ...downloads.collect(files.boundary, (path) => saved.push(path)),
    "",
  ];
  if (saved.length > 0) {
    await using watcher = await watchWork(run, { isSupervised: true });
    for (const path of saved) await watcher.onChange({ kind: "create", path });
  }
  // At least one line, so that the next offset is always further on.
  const end = offset + Math.max(1, linesThatFit(lines.slice(offset), maxChars - shown.join("\n").length).length);
  shown.push(...lines.slice(offset, end));
  return [
    untrusted(run.services.redactor.maskOwn(files.unmask(shown.join("\n")))),
    end < lines.length && `[Lines ${offset} to ${end} of ${lines.length}. Go on with snapshot and offset ${end}.]`,
    tab.problems.length > 0 && `[Errors or failed requests: ${tab.problems.length}. console lists them.]`,
  ]
    .filter(Boolean)
    .join("\n");
}

function refusedHosts({ refusedHosts }: AgentBrowser, run: Run): string[] {
  const hosts = [...refusedHosts];
  refusedHosts.clear();
  if (hosts.length === 0) return [];
  const refusal = `The page loaded nothing from ${hosts.join(", ")}, since only allowed hosts are reached.`;
  if (run.config.attended) return [`${refusal} To ask the person, open a URL on that host, and then the page again.`];
  const flags = hosts.map((host) => flagFor(netGrant(host))).join(" ");
  run.notice("warning", "sandbox_refused", `${refusal} To allow that, pass ${flags}.`);
  return [refusal];
}

const POLL_MS = 25;
/** A page that polls is never quiet. */
const MAX_SETTLE_MS = 3_000;

const CRASHED = "The browser crashed, or its last tab was closed. Use open, which starts it again.";

/** How long one call waits for its page. Time spent waiting for the gate does not count. */
class PageTimeout {
  constructor(
    private readonly browser: AgentBrowser,
    private readonly guard: NavigationGuard,
    private readonly seconds: number,
    private readonly signal: AbortSignal,
  ) {}

  /** A page that does not load is stopped. If it does not answer even then, the browser is closed. */
  async waitFor<T>(work: Promise<T>, extraSeconds = 0): Promise<T> {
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

  /** Waits until the requests and loads that an action started have ended. */
  async settle() {
    const { browser, guard } = this;
    browser.tab.touch();
    await this.#within(MAX_SETTLE_MS, () => browser.tab.isQuiet && (!browser.tab.isLeaving || !!guard.refusal));
    await this.#within(this.seconds * 1000, () => !browser.tab.isLoading && !browser.downloads.isBusy);
    if (browser.tab.isLoading) this.#stopLoading();
  }

  /** Whether `isDone` became true in time. `wake` saves waiting for the next poll. */
  async #within(ms: number, isDone: () => boolean, wake?: Promise<unknown>): Promise<boolean> {
    const { browser, guard, signal } = this;
    for (let left = ms; guard.isAtGate || !isDone(); left -= guard.isAtGate ? 0 : POLL_MS) {
      if (!browser.isAlive) throw new Error(CRASHED);
      if (left <= 0) return false;
      const nextPoll = sleep(POLL_MS, signal);
      await (wake && !isDone() ? Promise.race([nextPoll, wake]) : nextPoll);
    }
    return true;
  }

  #stopLoading() {
    this.browser.note(`The page had not loaded after ${this.seconds} s, and was stopped.`);
    void this.browser.tab.stopLoading().catch(() => {});
  }
}
