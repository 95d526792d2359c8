import type { Deed } from "../command.ts";

export const command: Deed = {
  async run({ client, session, note }, focus) {
    const { compaction } = await client.call("sessions.compact", {
      sessionId: session.sessionId,
      focus: focus || undefined,
    });
    if (!compaction) note("There is nothing to summarise yet.");
  },
};
