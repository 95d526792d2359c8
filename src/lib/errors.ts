import type * as z from "zod";

/** The codes that lib itself throws. */
export type GeneralErrorCode = "invalid_params" | "invalid_request" | "invalid_config" | "storage";

/** An error for the person: its message names the cause and the next step. Programs branch on its code. */
export class CodedError<Code extends string = GeneralErrorCode> extends Error {
  constructor(
    readonly code: NoInfer<Code>,
    message: string,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** One clause per problem, each led by the key that has it. */
export function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, 10)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message))
    .join("; ");
}

export const codeOf = (error: unknown) => (error instanceof Error && "code" in error ? String(error.code) : undefined);

/** What `work` returns, or `fallback` if it throws. */
export function tryOr<Value, Fallback>(work: () => Value, fallback: Fallback): Value | Fallback {
  try {
    return work();
  } catch {
    return fallback;
  }
}
