/** Draws the conversation's items. Only those that changed are drawn again. */
import type { TerminalCode } from "../../../protocol/records.ts";
import type { EndingItem, Item } from "../../../ui/conversation.ts";
import { endingOf } from "../../../ui/conversation-words.ts";
import type { RosterState } from "../../../ui/roster.ts";
import { arrange, button, h } from "./dom.ts";
import { drawCall, drawFold, reportsOf, stateOfCall } from "./folds.ts";
import { drawMarkdown } from "./markdown.ts";

const LONG_MESSAGE_CHARS = 500;
const PLAN_BLOCK = /<proposed_plan\s*>(.*)<\/proposed_plan\s*>/s;
const PLAN_TAGS = /<\/?(proposed_plan|plan_blocked)\s*>/g;

export function createTranscript() {
  const node = h("div", { className: "transcript", role: "log", ariaLabel: "Conversation" });
  let drawn = new Map<Item, { revision: string; rows: HTMLElement[]; plan: string }>();

  function update(items: Item[], { members }: RosterState) {
    const reports = items.flatMap((item) => (item.kind === "call" ? reportsOf(item) : []));
    const subagents = new Map([...reports, ...members].map(({ runId, status }) => [runId, status]));
    const before = drawn;
    drawn = new Map();
    let lastPlan = "";
    for (const item of items) {
      const state = item.kind === "call" ? stateOfCall(item, subagents) : "";
      const revision = `${item.revision} ${state}`;
      let view = before.get(item);
      if (!view || view.revision !== revision) {
        const plan = (item.kind === "reply" && PLAN_BLOCK.exec(item.text)?.[1]?.trim()) || "";
        const rows = [drawItem(item, view?.rows[0], lastPlan, state), plan !== "" && drawPlan(plan)];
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

function drawItem(item: Item, old: HTMLElement | undefined, lastPlan: string, state: string): HTMLElement | false {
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
      return (item.display.kind !== "status" || item.state === "failed") && drawCall(fold(), item, state);
    case "note":
      return aside(item.tone === "info" ? "info" : "warning", item.text);
    case "compaction":
      return aside("info", "Earlier messages were summarised.");
    case "ending":
      // A note says that the next slice begins.
      return item.terminalCode !== "finished" && !item.isContinued && drawEnding(item);
  }
}

const GO_ON = "Send a message to go on from here.";

/** A reason may name a command or a flag, which is no help on a phone. */
const NEXT_STEPS: Partial<Record<TerminalCode, string>> = {
  needs_person: "Send your answer to go on.",
  cost_limit: "To spend more, raise the limit at the computer, or send a message to start a new run.",
  invalid_request: "Fix that, then send the message again.",
  provider_auth: "Run /login at the computer, then send a message to go on.",
  provider_rate_limit: "Wait a while, then send a message to go on.",
  provider_unreachable: "Check the computer's network, then send a message to go on.",
  provider_rejected: "Send a message to try again, or choose another model with /model at the computer.",
  context_overflow: "Run /compact or /new at the computer.",
  model_refusal: "Try again in other words.",
  storage: "Check the computer's disk, then send a message to go on.",
};

function drawEnding({ terminalCode: code, terminalReason }: EndingItem) {
  const next = h("p", "info next-step", (code && NEXT_STEPS[code]) ?? GO_ON);
  if (code === "aborted") return h("div", "aside", h("p", "info", "Stopped."), next);
  return h("div", "aside", h("p", "warning", `${endingOf(code)}.`), terminalReason && h("p", {}, terminalReason), next);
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
