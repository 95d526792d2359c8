import { visible } from "../../../lib/text.ts";
import type { Call } from "../../../ui/conversation.ts";
import { subjectOf } from "../../../ui/conversation-words.ts";
import { fill, h } from "./dom.ts";
import { codeBlock, plain } from "./monospace.ts";

const MAX_LIVE_OUTPUT_CHARS = 20_000;

export const mark = (state: string, ariaLabel: string) =>
  h("span", { className: `mark ${state}`, role: "img", ariaLabel });

/** One line that opens to show more. What is inside is made only while it is open. */
export function drawFold(fold: HTMLDetailsElement, line: Node[], inside: () => (Node | false)[]) {
  const summary = fold.querySelector("summary") ?? fold.appendChild(h("summary"));
  const body = fold.querySelector(":scope > div") ?? fold.appendChild(h("div"));
  const drawInside = () => fill(body, ...(fold.open ? inside() : []));
  fill(summary, ...line);
  fold.ontoggle = drawInside;
  drawInside();
  return fold;
}

export function drawCall(fold: HTMLDetailsElement, call: Call) {
  const { display, args, refusal, details } = call;
  const state = refusal ? "refused" : call.state === "waiting" ? "running" : call.state;
  const subject = visible(subjectOf(display));
  const text = refusal?.reason ?? (state === "running" ? call.text.slice(-MAX_LIVE_OUTPUT_CHARS) : call.text);
  const line = [mark(state, state), h("b", {}, visible(display.verb)), h("span", "subject", subject.slice(0, 200))];
  const request = () => (display.kind !== "other" && subject) || visible(JSON.stringify(args, null, 2) ?? "");
  return drawFold(fold, line, () =>
    typeof details?.diff === "string"
      ? [codeBlock(plain(details.diff), "diff")]
      : [codeBlock(request(), "wrap"), text !== "" && codeBlock(plain(text), "pan")],
  );
}
