import { messageOf } from "../../lib/errors.ts";
import type { Refusal } from "../../protocol/records.ts";
import type { Tool, ToolContext } from "../../runtime/tool.ts";
import { originOf } from "./effects.ts";
import type { BrowserHosts } from "./hosts.ts";

const MAX_ORIGINS = 10;

export class Passage {
  refusal: Refusal | undefined;
  readonly #verdicts = new Map<string, Promise<boolean>>();
  /** One question at a time. */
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

  /** While this holds, time does not count against the page. */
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
