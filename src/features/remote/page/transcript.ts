/** Draws the conversation's items. Only those that changed are drawn again. */
import { visible } from "../../../lib/text.ts";
import type { CallItem, Item } from "../../../ui/conversation.ts";
import { subjectOf } from "../../../ui/conversation-words.ts";
import { arrange, button, fill, h } from "./dom.ts";
import { codeBlock, drawMarkdown, plain } from "./markdown.ts";

const LONG_MESSAGE_CHARS = 500;
const PLAN_BLOCK = /<proposed_plan\s*>(.*)<\/proposed_plan\s*>/s;
const PLAN_TAGS = /<\/?(proposed_plan|plan_blocked)\s*>/g;

export function createTranscript() {
  const node = h("div", { className: "transcript", role: "log", ariaLabel: "Conversation" });
  let drawn = new Map<Item, { revision: number | undefined; rows: HTMLElement[]; plan: string }>();

  function update(items: Item[]) {
    const before = drawn;
    drawn = new Map();
    let lastPlan = "";
    for (const item of items) {
      const { revision } = item;
      let view = before.get(item);
      if (!view || view.revision !== revision) {
        const plan = (item.kind === "reply" && PLAN_BLOCK.exec(item.text)?.[1]?.trim()) || "";
        const rows = [drawItem(item, view?.rows[0], lastPlan), plan !== "" && drawPlan(plan)];
        view = { revision, rows: rows.filter((row) => row !== false), plan };
      }
      lastPlan = view.plan || lastPlan;
      drawn.set(item, view);
    }
    const allRows = [...drawn.values()].flatMap(({ rows }) => rows);
    arrange(node, allRows);
  }
  return { node, update };
}

const drawPlan = (plan: string) =>
  h("section", "plan", h("p", "eyebrow", "Plan"), drawMarkdown(h("div", "markdown"), plan));

function drawItem(item: Item, old: HTMLElement | undefined, lastPlan: string): HTMLElement | false {
  const fold = () => (old instanceof HTMLDetailsElement ? old : h("details", "fold"));
  const aside = (tone: string, text: string) => h("p", `aside ${tone}`, text);
  switch (item.kind) {
    case "request":
      // The request that implements a plan restates it, and its card is just above.
      return bubble(lastPlan ? item.text.replace(`\n\n${lastPlan}`, "") : item.text);
    case "reply": {
      const text = item.text.replace(PLAN_BLOCK, "").replace(PLAN_TAGS, "\n");
      return /\S/.test(text) && drawMarkdown(old?.matches(".markdown") ? old : h("div", "markdown"), text);
    }
    case "reasoning":
      if (!/\S/.test(item.text)) return false;
      return drawFold(fold(), [h("span", "mark"), h("i", {}, "Thinking")], () => [
        drawMarkdown(h("div", "markdown thought"), item.text),
      ]);
    case "call":
      // The checklist and the session's name are shown elsewhere.
      return (item.display.kind !== "status" || item.state === "failed") && drawCall(fold(), item);
    case "note":
      return aside(item.tone === "info" ? "info" : "warning", item.text);
    case "compaction":
      return aside("info", "Earlier messages were summarised.");
    case "ending":
      // A note says that the next slice begins.
      if (item.terminalCode === "finished" || item.isContinued) return false;
      if (item.terminalCode === "aborted") return aside("info", "Stopped.");
      return aside("warning", item.terminalReason ?? "The run ended early.");
  }
}

export function bubble(text: string) {
  const words = h("p", "verbatim", text);
  if (text.length <= LONG_MESSAGE_CHARS) return h("div", "bubble", words);
  words.classList.add("clamped");
  const more = button("link", "Show all", () => {
    words.classList.remove("clamped");
    more.remove();
  });
  return h("div", "bubble", words, more);
}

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

function drawCall(fold: HTMLDetailsElement, call: CallItem) {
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
