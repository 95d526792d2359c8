/** Keeps the agent's browser from going to an origin that the gate has not allowed. */

import type { CDPSession, Protocol } from "puppeteer-core";
import { messageOf } from "../../lib/errors.ts";
import type { Refusal } from "../../protocol/records.ts";
import type { Tool, ToolContext } from "../../runtime/tool.ts";
import { originOf } from "./addresses.ts";
import type { BrowserHosts } from "./hosts.ts";

const MAX_ORIGINS = 10;

/** Asks the gate about each origin that the page goes to during one call. */
export class NavigationGuard {
  refusal: Refusal | undefined;
  readonly #verdicts = new Map<string, Promise<boolean>>();
  /** The gate is asked about one origin at a time. */
  #asking: Promise<unknown> = Promise.resolve();
  #pending = 0;

  constructor(
    private readonly tool: Tool,
    private readonly context: ToolContext,
    private readonly hosts: BrowserHosts,
  ) {
    const { url } = context.effect;
    if (!url) return;
    this.#verdicts.set(originOf(new URL(url)), Promise.resolve(true));
    hosts.open(new URL(url));
  }

  /** While this is true, the page's timeout is paused. */
  get isAtGate() {
    return this.#pending > 0;
  }

  allows(address: URL): Promise<boolean> {
    if (this.#verdicts.size >= MAX_ORIGINS && !this.#verdicts.has(originOf(address))) {
      this.refusal ??= { code: "capability", reason: `One call passes through at most ${MAX_ORIGINS} origins.` };
      return Promise.resolve(false);
    }
    return this.#verdicts.getOrInsertComputed(originOf(address), () => {
      this.#pending++;
      const verdict = this.#asking.then(() => this.#ask(address)).finally(() => this.#pending--);
      this.#asking = verdict;
      return verdict;
    });
  }

  /** Resolves when no question is open. */
  async settled() {
    while (this.isAtGate) await this.#asking;
  }

  async #ask(address: URL): Promise<boolean> {
    if (this.refusal) return false;
    const verdict = await this.context.run.gate
      .check(this.tool, { action: "open", url: address.href }, this.context)
      .catch((error) => ({
        refusal: { code: "capability", reason: messageOf(error) } satisfies Refusal,
      }));
    if ("refusal" in verdict) this.refusal = verdict.refusal;
    else this.hosts.open(address);
    return !this.refusal;
  }
}

/** Pauses every top-level navigation of every tab, until `mayLoad` has answered. */
export async function interceptNavigations(cdp: CDPSession, mayLoad: (url: string) => Promise<boolean>) {
  async function decide({ requestId, frameId, request }: Protocol.Fetch.RequestPausedEvent) {
    // A tab's id is that of its top frame.
    const { targetInfos } = await cdp.send("Target.getTargets", { filter: [{ type: "page" }] });
    const isTop = targetInfos.some(({ targetId }) => targetId === frameId);
    if (!isTop || (await mayLoad(request.url))) await cdp.send("Fetch.continueRequest", { requestId });
    // Aborted leaves the tab on the page that it was showing.
    else await cdp.send("Fetch.failRequest", { requestId, errorReason: "Aborted" });
  }
  // It fails only when the tab or the browser has gone, and the request with it.
  cdp.on("Fetch.requestPaused", (paused) => void decide(paused).catch(() => {}));
  await cdp.send("Fetch.enable", { patterns: [{ resourceType: "Document" }] });
}
