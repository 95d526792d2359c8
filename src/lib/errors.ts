import type * as z from "zod";

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** One clause per problem, each led by the key that has it. */
export function describeIssues(error: z.ZodError): string {
  return error.issues
    .slice(0, 10)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message))
    .join("; ");
}
