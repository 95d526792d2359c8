/** Asks the gate about each connection to a host that nothing allows yet, and collects the refusals for the result. */
import type { ConnectionVerdict } from "../../agent/gate.ts";
import { flagFor } from "../../agent/permissions.ts";
import { listSome } from "../../lib/text.ts";
import type { Waiting } from "../../protocol/decisions.ts";
import type { CallContext } from "../../runtime/tool.ts";
import type { Command } from "../../sandbox/command.ts";
import type { HostGate } from "../../sandbox/command-proxy.ts";
import { netGrant } from "../../sandbox/network/rules.ts";

const MAX_NAMED = 8;

export class Connections implements HostGate {
  readonly session: string | undefined;
  /** The hosts that were refused since the last result, by the reason. */
  readonly #refused = new Map<string, Set<string>>();
  #waiting: { rule: string; since: number } | undefined;
  #waitedMs = 0;

  /** `advised` is what the person has been told already. */
  constructor(
    private readonly command: Command,
    private readonly call: CallContext,
    private readonly kind: Waiting,
    private readonly advised: Set<string>,
  ) {
    const { config, sessionId } = call.run;
    this.session = config.attended ? sessionId : undefined;
  }

  /** Time spent waiting for the person does not count against a command's timeout. */
  get waitedMs() {
    return this.#waitedMs + (this.#waiting ? performance.now() - this.#waiting.since : 0);
  }

  async ask(rule: string, ended: AbortSignal): Promise<boolean> {
    this.#waiting = { rule, since: performance.now() };
    try {
      const verdict = await this.call.run.gate.checkConnection(
        { callId: this.call.callId, tool: "bash", rule, command: this.command.text, waiting: this.kind },
        ended,
      );
      if (verdict) this.#note(rule, this.#explain(verdict, rule));
      return !verdict;
    } finally {
      this.#waitedMs = this.waitedMs;
      this.#waiting = undefined;
    }
  }

  onBlockedAddress(host: string, rule: string) {
    this.#note(host, `It leads to ${rule}, an address that needs the grant ${netGrant(rule)}.`);
    this.#advise(`${host}, which leads to ${rule}`, rule);
  }

  /** For the model. */
  report(): string | undefined {
    const lines = [...this.#refused].map(
      ([why, hosts]) => `The sandbox refused to reach ${listSome([...hosts], MAX_NAMED)}. ${why}`,
    );
    this.#refused.clear();
    if (this.#waiting) lines.push(`Its connection to ${this.#waiting.rule} waits for the person's approval.`);
    return lines.join(" ") || undefined;
  }

  #explain(verdict: NonNullable<ConnectionVerdict>, rule: string): string {
    if (verdict === "unanswered") {
      return `The command ended before the person answered. If the task needs that, run it again with the grant ${netGrant(rule)}.`;
    }
    if (verdict !== "unattended") return verdict.reason;
    this.#advise(rule, rule);
    return "That needs an approval, which nobody can give in this run: go on without it, or report it.";
  }

  #note(host: string, why: string) {
    this.#refused.getOrInsert(why, new Set()).add(host);
  }

  #advise(what: string, rule: string) {
    const { run } = this.call;
    const remedy = `pass ${flagFor(netGrant(rule))}`;
    if (run.config.attended || this.advised.has(remedy)) return;
    this.advised.add(remedy);
    run.notice("warning", "sandbox_refused", `The sandbox refused to reach ${what}. To allow it, ${remedy}.`);
  }
}
