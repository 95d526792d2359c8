/** A reply with no calls that is still no answer: it is empty, or it has a call written out as text. */

import * as z from "zod";
import { tryParseJson, whyTooLarge } from "../lib/json.ts";

/** How chat templates open a call. A server with no parser for its model's template passes these on as text. */
const CALL_MARKUP =
  /<(?:[\w-]+:)?(?:tool_calls?|function_calls?|tool_use|invoke)(?:>|(?=\s))|<function=|\[TOOL_(?:CALLS|REQUEST)\]|<\|(?:python_tag|tool_calls?\w*)\|?>|<｜(?:tool▁call[▁a-z]*｜>|DSML｜)|\bto=functions\./g;
/** What follows that in a call, whatever the tool's name: JSON, another tag, an attribute, or a name and its arguments. */
const CALL_BODY = /^(?:\s*(?:\[?\s*\{\s*["']|<[^/\s]|(?:name|id)=["']|[a-z][\w.:-]*(?:\s*\{|[[(<]|>?\n\s*<|><)))/i;
/** Any fence closes a block. Otherwise a reply of opening fences would be read once for each of them. */
const FENCED = /^ {0,3}```(\w*)(?!\w)[^\n]*\n([\s\S]*?)^ {0,3}```[^\n]*$/gm;
const NAME_KEY = /"(?:name|tool|tool_name|function)"\s*:\s*"(?:functions\.)?([\w-]+)"/;
const ARGUMENTS_KEY = /"(?:arguments|parameters|args|input)"\s*:/;

export interface Fault {
  /** For the model. */
  reminder: string;
  /** For the person, with each reminder. */
  notice: string;
  /** For the person, if the reminders do not help. */
  reason: string;
}

/** `wantsJson` is set when the answer itself must be JSON, which may then look like a call. */
export function faultOfReply(text: string, tools: string[], wantsJson: boolean): Fault | undefined {
  // Some templates open the reasoning themselves, so only its closing tag arrives.
  if (!/\S/.test(text) || text.trimEnd().endsWith("</think>")) {
    return {
      reminder: "Your reply had no text and no call. Go on with the task, or give your answer.",
      notice: "The model gave an empty reply, and is asked again.",
      reason: "The model keeps replying with no text and no call. Try again, or use another model.",
    };
  }
  if (tools.length === 0 || !(hasCallMarkup(text, tools) || (!wantsJson && endsInJsonCall(text, tools))))
    return undefined;
  return {
    reminder:
      "You wrote a tool call as text, so it was not run. Make it as a real call, or give your answer without it.",
    notice: "The model wrote a tool call as text. It was not run, and the model is asked again.",
    reason:
      "The model keeps writing tool calls as text, and those are never run. Turn on tool calling in its server (--jinja for llama.cpp, --enable-auto-tool-choice and --tool-call-parser for vLLM), or use a model that has it.",
  };
}

/** An answer may be about this markup. It then quotes it as code, or goes on in words. */
function hasCallMarkup(text: string, tools: string[]): boolean {
  const prose = text.replace(FENCED, "").replace(/`[^`\n]*`/g, "");
  const [block = ""] = endingBlock(text);
  return [prose, block === text.trim() ? block : ""].some((part) =>
    part.matchAll(CALL_MARKUP).some(({ index, 0: markup }) => {
      const rest = part.slice(index + markup.length, index + markup.length + 200);
      return CALL_BODY.test(rest) || tools.includes(/^\s*([\w-]+)/.exec(rest)?.[1] ?? "");
    }),
  );
}

function endsInJsonCall(text: string, tools: string[]): boolean {
  const [, language, code] = endingBlock(text);
  if (language === "tool_code" || language === "tool_call") return true;
  // Without a fence, from the last line that opens a value at the margin.
  const json = (code ?? text.slice(Math.max(text.lastIndexOf("\n{"), text.lastIndexOf("\n["), 0))).trim();
  if (!/^[[{]/.test(json) || !/[\]}]$/.test(json) || !ARGUMENTS_KEY.test(json)) return false;
  if (!tools.includes(NAME_KEY.exec(json)?.[1] ?? "")) return false;
  const value = tryParseJson(json);
  // A small model often gets the JSON of its call wrong.
  return value === undefined || (!whyTooLarge(value) && isCall(value));
}

const Fields = z.record(z.string(), z.unknown());

/** A config file or a tool's definition has the same keys, but deeper, or with a list or a schema for arguments. */
function isCall(value: unknown): boolean {
  const fields = Fields.safeParse(Array.isArray(value) ? value[0] : value).data;
  if (!fields) return false;
  const args = fields.arguments ?? fields.parameters ?? fields.args ?? fields.input;
  if (args === undefined)
    return isCall(fields.function ?? fields.function_call ?? fields.tool_call ?? fields.tool_calls);
  return !Array.isArray(args) && Fields.safeParse(args).data?.type !== "object";
}

/** The fenced block that the text ends with: all of it, its language and its content. */
function endingBlock(text: string): [string?, string?, string?] {
  const trimmed = text.trim();
  const last = [...trimmed.matchAll(FENCED)].at(-1);
  return last && last.index + last[0].length === trimmed.length ? [last[0], last[1], last[2]] : [];
}
