import { messageOf } from "../../lib/errors.ts";
import type { TerminalCode } from "../../protocol/records.ts";
import { ProviderError } from "../../providers/model.ts";
import { asStorageError } from "../../store/store.ts";

export interface Ending {
  code: TerminalCode;
  reason: string | null;
}

export const FINISHED: Ending = { code: "finished", reason: null };

/** The true cause behind something thrown. */
export function endingOf(error: unknown, stateDir: string): Ending {
  if (error instanceof ProviderError) return { code: error.code, reason: error.message };
  const storage = asStorageError(error, stateDir);
  if (storage) return { code: "storage", reason: storage.message };
  return { code: "internal", reason: `${messageOf(error)}. This is a fault in the agent; the session can go on.` };
}
