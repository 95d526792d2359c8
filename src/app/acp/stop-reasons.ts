import { RequestError, type StopReason } from "@agentclientprotocol/sdk";
import { ERRORS } from "../../protocol/errors.ts";
import type { RunRecord, TerminalCode } from "../../protocol/records.ts";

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
export function stopReasonOf({ runId, status, terminalCode, terminalReason }: RunRecord): StopReason {
  const stopReason = terminalCode && STOP_REASONS[terminalCode];
  if (stopReason) return stopReason;
  const message = `The run ${status === "failed" ? "failed" : "stopped"} (${terminalCode}). ${terminalReason ?? ""}`;
  throw new RequestError(ERRORS.internal.number, message.trim(), { code: terminalCode, runId });
}
