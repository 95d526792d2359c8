/** One session that the editor has open. A prompt is one attended run, with the slices that continue it. */

import { type AvailableCommand, type ContentBlock, RequestError, type StopReason } from "@agentclientprotocol/sdk";
import { messageOf } from "../../lib/errors.ts";
import { ERRORS } from "../../protocol/errors.ts";
import type { RunEvent } from "../../protocol/events.ts";
import type { RunRecord, TerminalCode } from "../../protocol/records.ts";
import type { Client } from "../../runtime/client.ts";
import type { Result } from "../../runtime/method-table.ts";
import { plainLine } from "../../ui/plain.ts";
import { whyRunEnded } from "../../ui/words.ts";
import { EditorApprovals } from "./approvals.ts";
import { readPrompt } from "./content.ts";
import type { Panel } from "./panel.ts";
import { changeOf, Settings } from "./settings.ts";
import { history, noticeOf, Updates } from "./updates.ts";

const RUNS_ELSEWHERE = "This session is running in another process. Load it again to see the rest.";
const APPLIES_LATER = "The work in progress keeps its settings. The change applies from your next message.";

export class Session {
  readonly settings: Settings;
  readonly #approvals: EditorApprovals;
  readonly #updates = new Updates();
  /** A second prompt steers the first one's run, and ends with it. */
  readonly #turns = new Map<AbortController, Promise<StopReason>>();
  /** Prompts that the editor already shows, and that may come back as steering messages. */
  readonly #sent = new Set<{ prompt: string }>();
  #title = "";
  #commands: AvailableCommand[] = [];

  constructor(
    private readonly client: Client,
    readonly panel: Panel,
    public cwd: string,
  ) {
    this.settings = new Settings(client, panel);
    this.#approvals = new EditorApprovals(client, panel);
  }

  async replay({ entries, title, liveRunId }: Omit<Result<"sessions.get">, "earlier">) {
    for await (const update of history(this.client, entries, this.#updates)) await this.panel.show(update);
    await this.#showTitle(title);
    if (liveRunId && this.#turns.size === 0) await this.panel.tell("info", RUNS_ELSEWHERE);
  }

  /** `request` aborts when the editor takes the request back, or goes away. */
  prompt(blocks: ContentBlock[], request: AbortSignal): Promise<StopReason> {
    const cancel = new AbortController();
    const cancelled = AbortSignal.any([cancel.signal, request]);
    // "Stop, and do this instead" arrives as a cancel with a prompt right behind it.
    const stopping = [...this.#turns].flatMap(([{ signal }, turn]) => (signal.aborted ? [turn] : []));
    const turn = Promise.allSettled(stopping)
      .then(() => this.#takeTurn(blocks, cancelled))
      .catch((error) => (cancelled.aborted ? "cancelled" : Promise.reject(error)))
      .finally(() => this.#turns.delete(cancel));
    this.#turns.set(cancel, turn);
    return turn;
  }

  cancel() {
    for (const cancel of this.#turns.keys()) cancel.abort();
  }

  async configure(optionId: string, value: string | boolean) {
    const result = await this.settings.change(changeOf(optionId, value));
    const appliesNow = optionId === "mode" && (value === "ask" || value === "auto") && !(await this.#isPlanning());
    if (this.#turns.size > 0 && !appliesNow) await this.panel.tell("warning", APPLIES_LATER);
    return result;
  }

  async #isPlanning() {
    const { runs } = await this.client.call("runs.list", { sessionId: this.panel.sessionId, limit: 1 });
    return runs[0]?.mode === "plan";
  }

  async show(event: RunEvent) {
    const isSteering = event.type === "message.completed" && event.kind === "steering";
    if (isSteering && this.#sent.values().some(({ prompt }) => prompt === event.text)) return;
    if (event.type === "decision.requested" && event.decision.kind === "approval") {
      void this.#approvals.ask(event.decision, this.#updates);
    }
    if (event.type === "decision.resolved") this.#approvals.withdraw(event.decision.decisionId);
    const update = this.#updates.of(event);
    if (update) await this.panel.show(update);
    const notice = noticeOf(event);
    if (notice) await this.panel.tell(notice.level, notice.text);
    if (event.type === "run.settled" && !event.parentRunId) await this.showCommands();
    if (mayChangeHeader(event, this.#updates)) await this.#refreshHeader().catch((error) => this.#warn(error));
  }

  /** A set-up that is too broken to list them says so at the next prompt. */
  async showCommands({ always = false } = {}) {
    const commands = await availableCommands(this.client, this.panel.sessionId, this.cwd).catch(() => this.#commands);
    if (!always && Bun.deepEquals(commands, this.#commands)) return;
    this.#commands = commands;
    await this.panel.show({ sessionUpdate: "available_commands_update", availableCommands: commands });
  }

  async #takeTurn(blocks: ContentBlock[], cancelled: AbortSignal): Promise<StopReason> {
    const { client, cwd } = this;
    const { sessionId } = this.panel;
    cancelled.throwIfAborted();
    const message = readPrompt(blocks);
    this.#sent.add(message);
    using _ = { [Symbol.dispose]: () => this.#sent.delete(message) };
    // The protocol has no way to show a question with choices.
    const options = { sessionId, cwd, attended: true, questions: false };
    const { runId, steered } = await client.call("sessions.send", { ...options, ...message });
    if (!steered) this.#sent.delete(message);
    else if (this.#turns.size === 1) await this.panel.tell("info", RUNS_ELSEWHERE);

    const interrupt = () => {
      // Withdrawn first, or the editor's "cancelled" would be a denial for the model to act on.
      this.#approvals.withdrawAll();
      client.call("runs.interrupt", { runId }).catch((error) => this.#warn(error));
    };
    if (cancelled.aborted) interrupt();
    cancelled.addEventListener("abort", interrupt);
    try {
      let record = await client.call("runs.wait", { runId });
      while (record.continuedAsRunId) record = await client.call("runs.wait", { runId: record.continuedAsRunId });
      cancelled.throwIfAborted();
      const stopReason = stopReasonOf(record);
      if (record.terminalReason) await this.panel.tell("warning", record.terminalReason);
      return stopReason;
    } finally {
      cancelled.removeEventListener("abort", interrupt);
    }
  }

  async #refreshHeader() {
    const { title } = await this.client.call("sessions.get", { sessionId: this.panel.sessionId, limit: 1 });
    await this.#showTitle(title);
    await this.settings.refresh();
  }

  async #showTitle(title: string) {
    if (title === this.#title) return;
    this.#title = title;
    await this.panel.show({ sessionUpdate: "session_info_update", title });
  }

  #warn(error: unknown) {
    return this.panel.tell("warning", messageOf(error));
  }
}

/** The title and the pickers. */
const mayChangeHeader = (event: RunEvent, { displays }: Updates) =>
  event.type === "run.started" ||
  event.type === "fast_mode.disabled" ||
  (event.type === "tool.completed" && displays.get(event.callId)?.kind === "status");

/** The templates and skills. The built-in commands are the terminal's: an editor has controls of its own for them. */
async function availableCommands(client: Client, sessionId: string, cwd: string): Promise<AvailableCommand[]> {
  const { variant } = await client.call("sessions.settings", { sessionId });
  const { commands } = await client.call("commands.list", { cwd, variant: variant ?? undefined });
  return commands
    .filter(({ kind }) => kind !== "built-in")
    .map(({ name, description, args }) => ({
      name,
      description: plainLine(description, 200),
      input: { hint: plainLine(args ?? "", 100) },
    }));
}

/** Null where none of ACP's five reasons would be true. */
const STOP_REASONS: Record<TerminalCode, StopReason | null> = {
  finished: "end_turn",
  needs_person: "end_turn",
  aborted: "cancelled",
  slice_complete: "max_turn_requests",
  context_overflow: "max_tokens",
  model_refusal: "refusal",
  cost_limit: null,
  stalled: null,
  owner_gone: null,
  unfinished: null,
  invalid_request: null,
  provider_auth: null,
  provider_rate_limit: null,
  provider_rejected: null,
  provider_unreachable: null,
  invalid_output: null,
  fast_mode_rejected: null,
  storage: null,
  internal: null,
};

/** Throws the run's own cause when there is no stop reason for it. */
function stopReasonOf(record: RunRecord): StopReason {
  const { runId, terminalCode } = record;
  const stopReason = terminalCode && STOP_REASONS[terminalCode];
  if (stopReason) return stopReason;
  throw new RequestError(ERRORS.internal.number, whyRunEnded(record).trim(), { code: terminalCode, runId });
}
