/** One call of the browser tool: start the browser if need be, act, wait for the page, and say what it shows. */

import { refusalText } from "../../agent/prompt/notes.ts";
import type { ToolOutput } from "../../agent/tool.ts";
import { messageOf } from "../../lib/errors.ts";
import { cutEnd } from "../../lib/text.ts";
import type { Tool, ToolContext } from "../../runtime/tool.ts";
import { ACTIONS, need } from "./actions.ts";
import { agentBrowsers } from "./browsers.ts";
import { browserConfig } from "./config.ts";
import { outlineOf } from "./outline.ts";
import { Passage } from "./passage.ts";
import { CRASHED, Patience } from "./patience.ts";
import { report } from "./report.ts";
import { SessionBrowser } from "./session-browser.ts";
import type { Input } from "./tool.ts";

const TIMEOUT_SECONDS = 20;
const IDLE_MS = 30 * 60_000;

/** A run's children share its browser, so calls take turns. */
const turns = new Map<string, { done: Promise<unknown>; idle?: Timer }>();

export function act(tool: Tool, input: Input, context: ToolContext): Promise<ToolOutput> {
  const { sessionId } = context.run;
  const before = turns.get(sessionId);
  clearTimeout(before?.idle);
  const result = Promise.resolve(before?.done).then(() => takeTurn(tool, input, context));
  const idle = setTimeout(() => turns.delete(sessionId) && agentBrowsers.get(sessionId)?.close(), IDLE_MS).unref();
  turns.set(sessionId, { done: result.catch(() => {}), idle });
  return result;
}

async function takeTurn(tool: Tool, input: Input, context: ToolContext): Promise<ToolOutput> {
  const { run } = context;
  if (agentBrowsers.get(run.sessionId)?.hosts.canHold(run) === false) await agentBrowsers.get(run.sessionId)?.close();
  let browser = agentBrowsers.get(run.sessionId);
  const hasCrashed = browser?.isAlive === false;
  if (hasCrashed || input.action === "close") await browser?.close();
  if (input.action === "close") return { text: "The browser is closed, and its profile is gone." };
  if (input.action === "open") need(input, "url");
  if (!browser || hasCrashed) {
    if (input.action !== "open") throw new Error(hasCrashed ? CRASHED : "No page is open. Use open.");
    browser = await SessionBrowser.start(run);
  }
  run.signal.throwIfAborted();

  browser.hosts.run = run;
  const passage = new Passage(tool, context, browser.hosts);
  browser.files.boundary = run.config.sandbox;
  browser.call = { passage, accept: !!input.accept };
  try {
    return await perform(browser, passage, input, context);
  } catch (error) {
    run.signal.throwIfAborted();
    if (!browser.isAlive && !browser.isClosed) throw new Error(CRASHED);
    // Its words may be a page's.
    throw new Error(browser.files.unmask(cutEnd(messageOf(error), 600)));
  } finally {
    browser.call = undefined;
    await passage.settled();
  }
}

async function perform(
  browser: SessionBrowser,
  passage: Passage,
  input: Input,
  context: ToolContext,
): Promise<ToolOutput> {
  const { run } = context;
  const seconds = browserConfig.read(run.services.userConfig())?.timeoutSeconds ?? TIMEOUT_SECONDS;
  const patience = new Patience(browser, passage, seconds, run.signal);
  const mayShow = async () => {
    const address = browser.address();
    return !address || passage.allows(address);
  };

  // The page may have moved since the gate looked.
  if (["open", "tabs"].includes(input.action) || (await mayShow())) {
    await patience.for(browser.tab.page.bringToFront());
    const action = ACTIONS[input.action as keyof typeof ACTIONS];
    const output = await patience.for<unknown>(action(browser, input, context), input.action === "wait" ? 60 : 0);
    if (output) return output as ToolOutput;
    await patience.settle();
  }

  async function look(): Promise<ToolOutput> {
    // Going back and switching tabs load nothing, so the guard has not seen them.
    const lines = (await mayShow()) ? await patience.for(outlineOf(browser.tab.page, browser.refs)) : undefined;
    const refused = passage.refusal ? `The way led to another origin. ${refusalText(passage.refusal)}\n` : "";
    const text = lines ? await patience.for(report(browser, lines, input.offset ?? 0, context)) : "";
    return { text: refused + text, isError: !!refused || !lines, details: { url: browser.address()?.href ?? null } };
  }
  const { page } = browser.tab;
  return look().catch(async (error) => {
    // A tab that closes itself can go while it is read. The one behind it is then shown.
    if (!page.isClosed() && !(error instanceof Error && error.name === "TargetCloseError")) throw error;
    await patience.settle();
    return look();
  });
}
