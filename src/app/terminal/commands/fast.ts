import type { Deed } from "../command.ts";
import { fromNextRun } from "../pages/models.ts";

export const command: Deed = {
  async run(context, args) {
    const { session, note } = context;
    const word = args.toLowerCase() || (session.settings.fastMode ? "off" : "on");
    if (word !== "on" && word !== "off") throw new Error("/fast takes on or off. Alone, it switches.");
    await session.configure({ fastMode: word === "on" });
    if (word === "off") note(`Fast mode is off${fromNextRun(context)}.`);
    // Where the model has none, the runtime has said so.
    if (session.settings.fastMode)
      note(`Fast mode is on${fromNextRun(context)}. It may cost more, and no speed is promised.`);
  },
};
