import { add } from "./commands/add.js";
import { done } from "./commands/done.js";
import { undo } from "./commands/undo.js";
import { Failure } from "./list.js";
import { MESSAGES } from "./messages.js";

const COMMANDS = new Map(Object.entries({ add, done, undo }));

export function run(list, [name, ...args], language = "en") {
  const say = ({ key, values }) => MESSAGES[language][key](values);
  try {
    if (!COMMANDS.has(name)) throw new Failure(2, "usage", { usage: [...COMMANDS.keys()].join("|") });
    return { exitCode: 0, text: say(COMMANDS.get(name)(list, args)) };
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
    return { exitCode: error.exitCode, text: say(error) };
  }
}
