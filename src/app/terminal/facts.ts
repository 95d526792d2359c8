import type { Client } from "../../runtime/client.ts";
import type { Result } from "../../runtime/method-table.ts";
import type { SessionView } from "../../ui/terminal/context.ts";

/** What the status line says that no event carries. */
export interface Facts {
  usage: Result<"sessions.usage">;
  workspace?: Result<"workspace.status"> | undefined;
}

export const NO_FACTS: Facts = { usage: { costUsd: null, contextTokens: null, contextWindow: null } };

export async function readFacts(client: Client, { sessionId, workingDirectory: cwd }: SessionView): Promise<Facts> {
  const usage = await client.call("sessions.usage", { sessionId });
  // A session whose folder is gone can still be read.
  return { usage, workspace: await client.call("workspace.status", { cwd }).catch(() => undefined) };
}
