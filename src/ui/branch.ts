import type { Client } from "../runtime/client.ts";

/** A session with every page of its current branch. */
export async function readWholeBranch(client: Client, sessionId: string) {
  const { earlier, ...session } = await client.call("sessions.get", { sessionId });
  for (let before = earlier; before !== null; ) {
    const page = await client.call("sessions.get", { sessionId, before });
    session.entries = [...page.entries, ...session.entries];
    before = page.earlier;
  }
  return session;
}
