/** Rows that open to show more, and the one for a tool call. */
import { visible } from "../../../lib/text.ts";
import type { Status } from "../../../protocol/records.ts";
import type { CallItem } from "../../../ui/conversation.ts";
import { subjectOf } from "../../../ui/conversation-words.ts";
import { type Child, fill, h, patch } from "./dom.ts";
import { codeBlock, plain } from "./markdown.ts";

const MAX_LIVE_OUTPUT_CHARS = 20_000;
const MAX_FIELD_DEPTH = 6;

export const mark = (state: string, ariaLabel: string) =>
  h("span", { className: `mark ${state}`, role: "img", ariaLabel });

/** One line that opens to show more. What is inside is made only while it is open. */
export function drawFold(fold: HTMLDetailsElement, line: Child[], inside: () => (Node | false)[]) {
  const summary = fold.querySelector("summary") ?? fold.appendChild(h("summary"));
  const body = fold.querySelector(":scope > div") ?? fold.appendChild(h("div"));
  const drawInside = () => patch(body, fold.open ? inside().filter((node) => node !== false) : []);
  fill(summary, ...line);
  fold.ontoggle = drawInside;
  drawInside();
  return fold;
}

export const stateOfRun = (status: Status) =>
  status === "completed" ? "done" : status === "failed" || status === "interrupted" ? "failed" : "running";

/** The subagents whose reports a call collected. */
export function reportsOf({ tool, details }: CallItem) {
  return ((tool === "wait_subagents" && details?.results) || []) as { runId: string; status: Status }[];
}

/** A call that starts or waits for subagents succeeds whatever they do, so its mark shows how they did. */
export function stateOfCall(call: CallItem, subagents: Map<unknown, Status>) {
  if (call.refusal) return "refused";
  if (call.state !== "done") return call.state === "waiting" ? "running" : call.state;
  if (call.tool !== "spawn_subagent")
    return reportsOf(call).every(({ status }) => status === "completed") ? "done" : "failed";
  const status = subagents.get(call.details?.runId);
  return status ? stateOfRun(status) : "started";
}

export function drawCall(fold: HTMLDetailsElement, call: CallItem, state: string) {
  const { display, args, refusal, details } = call;
  const subject = visible(subjectOf(display));
  const line = [mark(state, state), h("b", {}, visible(display.verb)), h("span", "subject", subject.slice(0, 200))];
  return drawFold(fold, line, () => {
    if (typeof details?.diff === "string") return [codeBlock(plain(details.diff), "diff")];
    const isLive = call.state === "running" || call.state === "waiting";
    const text = plain(refusal?.reason ?? (isLive ? call.text.slice(-MAX_LIVE_OUTPUT_CHARS) : call.text));
    const isCode = !refusal && ["read", "search", "edit", "execute"].includes(display.kind);
    const isSaidBySubject = subject !== "" && display.kind !== "other" && display.kind !== "question";
    return [
      isSaidBySubject ? codeBlock(subject, "wrap") : drawFields(args),
      text !== "" && (isCode ? codeBlock(text, "wrap") : h("div", "result", drawFields(parsed(text)))),
    ];
  });
}

/** Many tools of MCP servers and hosts answer in JSON. */
function parsed(text: string): unknown {
  // A number of 16 digits or more, such as an id, would be rounded.
  if (!/^\s*[[{]\s*["{[]/.test(text) || /[:,[]\s*-?\d{16}/.test(text)) return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** A JSON value as names and plain text. */
function drawFields(value: unknown, depth = 0): HTMLElement {
  if (typeof value !== "object" || value === null) return h("p", "verbatim", visible(String(value)));
  if (depth === MAX_FIELD_DEPTH) return drawFields(JSON.stringify(value));
  if (Array.isArray(value)) return h("ul", "fields", ...value.map((item) => h("li", {}, drawFields(item, depth + 1))));
  const fields = Object.entries(value).flatMap(([name, field]) => [
    h("dt", {}, visible(name)),
    h("dd", {}, drawFields(field, depth + 1)),
  ]);
  return h("dl", "fields", ...fields);
}
