import { CodedError, type GeneralErrorCode } from "../lib/errors.ts";

/** Every error that a method can give, with its JSON-RPC number. Programs branch on the name. */
export const ERRORS = {
  parse_error: { number: -32700, meaning: "The line is not JSON." },
  invalid_message: { number: -32600, meaning: "The line is not a JSON-RPC 2.0 request, or is too long." },
  method_not_found: { number: -32601, meaning: "No method has that name." },
  invalid_params: { number: -32602, meaning: "The parameters do not fit the method's schema." },
  internal: { number: -32603, meaning: "A fault in xagent itself." },
  invalid_request: { number: -32001, meaning: "The parameters are well formed but cannot be carried out." },
  invalid_config: { number: -32002, meaning: "A configuration file, account or model set-up is wrong or missing." },
  not_found: { number: -32003, meaning: "The session, run, decision, approval or account does not exist." },
  session_busy: { number: -32004, meaning: "The session already has a live run." },
  run_not_live: { number: -32005, meaning: "The run has already settled." },
  already_decided: { number: -32006, meaning: "The decision was answered or withdrawn before this answer came." },
  provider_failed: { number: -32007, meaning: "The model service did not do what the method needed." },
  plan_mode: { number: -32009, meaning: "The run is in plan mode, which does not allow that." },
  stale_base: { number: -32020, meaning: "The note has changed since the version that the change was based on." },
  storage: { number: -32008, meaning: "The store could not be opened or written." },
} as const satisfies Record<GeneralErrorCode, object> & Record<string, object>;

export type ErrorCode = keyof typeof ERRORS;

/** lib's error class, with the full list of codes. So `instanceof XagentError` also holds for what lib throws. */
export const XagentError: new (code: ErrorCode, message: string) => XagentError = CodedError;
export type XagentError = CodedError<ErrorCode>;

export const invalidRequest = (message: string) => new XagentError("invalid_request", message);
