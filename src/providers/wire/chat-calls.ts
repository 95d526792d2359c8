import * as z from "zod";
import type { Call } from "../../protocol/conversation.ts";

export const CallDelta = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
});
type CallDelta = z.infer<typeof CallDelta>;

/** Servers leave out `index`, give every call the same one, or send no ids. */
export class CallAssembler {
  readonly all: Call[] = [];
  #byIndex = new Map<number, Call>();

  /** Returns the text that it added to the call's arguments. */
  add({ index, id, function: piece }: CallDelta): string {
    let call = typeof index === "number" ? this.#byIndex.get(index) : this.all.at(-1);
    const args = piece?.arguments ?? "";
    const text = typeof args === "string" ? args : JSON.stringify(args);
    if (!call || startsAnother(call, id, piece?.name, text)) {
      call = { type: "call", callId: "", tool: "", json: "" };
      this.all.push(call);
    }
    if (typeof index === "number") this.#byIndex.set(index, call);

    call.callId ||= id ?? "";
    call.tool ||= piece?.name ?? "";
    call.json += text;
    return text;
  }
}

function startsAnother(
  call: Call,
  id: string | null | undefined,
  name: string | null | undefined,
  args: string,
): boolean {
  if (id && call.callId) return id !== call.callId;
  if (!name || !call.tool) return false;
  // Some servers repeat the name with every piece, so the same name is a new call only if it opens new arguments.
  return name !== call.tool || (args.trimStart().startsWith("{") && isJson(call.json));
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}
