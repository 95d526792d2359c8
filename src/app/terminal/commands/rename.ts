import { ShortName } from "../../../protocol/content.ts";
import type { Deed } from "../command.ts";

export const command: Deed = {
  async run({ client, session, note }, name) {
    const problem = ShortName.safeParse(name).error?.issues[0]?.message;
    if (problem) throw new Error(`The name ${problem}. For example: /rename fix the parser`);
    const { title } = await client.call("sessions.rename", { sessionId: session.sessionId, name });
    note(`This session is now "${title}".`);
  },
};
