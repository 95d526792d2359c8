/** JSON that every service accepts, whatever a model or a tool wrote. */
import { readArguments } from "../../runtime/run/arguments.ts";

/** An escaped backslash is matched too, so that it is not taken for the start of an escape. */
const BACKSLASH_OR_SURROGATE = /\\\\|\\ud[89a-f][\da-f]{2}/g;

/** Services refuse a lone surrogate, which is the only kind that `stringify` writes as an escape. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return json.replace(BACKSLASH_OR_SURROGATE, (found) => (found === "\\\\" ? found : "\ufffd"));
}

/** A call must be replayed with an object, so arguments that were not one are wrapped. */
export function argumentsObject(json: string): unknown {
  const { args, problem } = readArguments(json);
  return problem ? { invalid_json: json } : args;
}

/** As the model wrote them where possible, since a local server's cache holds those very tokens. */
export function argumentsText(json: string): string {
  const isSound = json.trim() && !/\\ud[89a-f]/i.test(json) && !readArguments(json).problem;
  return isSound ? json : toJson(argumentsObject(json));
}
