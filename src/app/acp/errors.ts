import { RequestError } from "@agentclientprotocol/sdk";
import { ERRORS, type ErrorCode, XagentError } from "../../protocol/errors.ts";

const RESOURCE_NOT_FOUND = -32002;

/** ACP gives its own meanings to the numbers from -32000 down, so xagent's are not used there. */
const NUMBERS: Partial<Record<ErrorCode, number>> = {
  not_found: RESOURCE_NOT_FOUND,
  invalid_params: ERRORS.invalid_params.number,
  invalid_request: ERRORS.invalid_params.number,
};

/** Editors show an error's message, and the SDK would send only "Internal error" for any class but its own. */
export const answering =
  <Context, Response>(handle: (context: Context) => Promise<Response>) =>
  async (context: Context) => {
    try {
      return await handle(context);
    } catch (error) {
      if (!(error instanceof XagentError)) throw error;
      throw new RequestError(NUMBERS[error.code] ?? ERRORS.internal.number, error.message, { code: error.code });
    }
  };
