import { plain } from "../../../ui/plain.ts";
import type { Deed } from "../command.ts";

export const command: Deed = {
  run(context) {
    const { lastAnswer } = context.session;
    if (!lastAnswer) throw new Error("There is no answer to copy yet.");
    // It may well be pasted into a terminal.
    context.copy(plain(lastAnswer));
    context.note("Copied the last answer.");
  },
};
