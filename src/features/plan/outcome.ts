import type { FinalReply, StopVerdict } from "../../agent/agent.ts";
import type { Plan } from "../../protocol/records.ts";
import type { Run } from "../../runtime/feature.ts";

const REPAIR = `Your reply is not a valid outcome of plan mode. Give it again with its substance unchanged, as exactly one <proposed_plan> block that has a # title and is not inside a code fence. If it asked the person something, ask that with ask_user first. If a decision is needed that you cannot get, give exactly one <plan_blocked> block instead. Do not make up a plan.`;

/** Sets the plan as the run's result. If the reply is not a valid plan, it asks the model once to repair it. */
export function checkPlanBeforeStop(run: Run) {
  /** The reply that the one repair was asked for, and what the person had asked by then. */
  let repair: { reply: string; asked: string } | undefined;
  return ({ text, outOfBudget }: FinalReply): StopVerdict | undefined => {
    const plan = parsePlan(text);
    run.setResult({ plan });
    if (plan.outcome !== "invalid") return undefined;
    if (!repair && run.config.attended && !outOfBudget) {
      repair = { reply: text, asked: run.asked() };
      return { remind: REPAIR };
    }
    // If the person has sent a message since, the latest reply answers that, and is not a failed repair.
    if (repair?.asked === run.asked()) run.setResult({ text: repair.reply });
    run.notice(
      "warning",
      "plan_invalid",
      "The reply is not a complete plan, so there is nothing to implement. Ask again.",
    );
    return undefined;
  };
}

const INVALID: Plan = { outcome: "invalid", title: null, body: null };

const TAG = /<\/?(?:proposed_plan|plan_blocked|plan_clarification)\s*>/g;
/** A fence may open in a list item or a quote. Its info string has no backtick, or it would be inline code. */
const FENCE = /^[\s>]*(?:(?:[-*+]|\d+[.)]) +)?(?:(`{3,})([^`]*)|(~{3,})(.*))$/;
const TITLE = /^ {0,3}#[ \t]+\S.*/m;

/**
 * Reads the outcome from a plan run's final reply. It must have exactly one block: `<proposed_plan>` with a `#` heading
 * as its title, or `<plan_blocked>` with some text. Anything else is invalid. Tags inside code do not count.
 */
export function parsePlan(reply: string): Plan {
  const text = reply.replace(/\r\n?/g, "\n");
  const prose = withCodeHidden(text);
  const [open, close, ...more] = prose.matchAll(TAG).take(3);
  if (!open || !close || more.length > 0) return INVALID;

  const from = open.index + open[0].length;
  const body = text.slice(from, close.index).trim();
  const tags = `${open[0]}${close[0]}`.replace(/\s/g, "");
  if (tags === "<plan_blocked></plan_blocked>" && body) return { outcome: "blocked", title: null, body };

  const heading = TITLE.exec(prose.slice(from, close.index));
  if (tags !== "<proposed_plan></proposed_plan>" || !heading) return INVALID;
  const start = from + heading.index;
  const title = text
    .slice(start, start + heading[0].length)
    .trim()
    .slice(1)
    .replace(/\s#+$/, "")
    .trim();
  return title ? { outcome: "plan_ready", title, body } : INVALID;
}

const hide = (code: string) => ".".repeat(code.length);

/** The same text, with each character of code replaced by a dot, so that positions still agree. */
function withCodeHidden(text: string): string {
  let openFence: string | undefined;
  const lines = text.split("\n").map((line) => {
    const [, ticks, afterTicks, tildes, afterTildes] = FENCE.exec(line) ?? [];
    const fence = ticks ?? tildes;
    if (!openFence && !fence) return withSpansHidden(line);
    if (!openFence) openFence = fence;
    else if (fence?.startsWith(openFence) && !(afterTicks ?? afterTildes)?.trim()) openFence = undefined;
    return hide(line);
  });
  return lines.join("\n");
}

/** A run of backticks opens inline code if one of the same length follows. A pattern would seek that anew for each. */
function withSpansHidden(line: string): string {
  if (!line.includes("`")) return line;
  const pieces = line.split(/(`+)/);
  const lastPlace = new Map(pieces.map((piece, place) => [piece, place]));
  let open: string | undefined;
  const shown = pieces.map((piece, place) => {
    if (piece === open) open = undefined;
    else if (!open && piece.startsWith("`") && lastPlace.get(piece) !== place) open = piece;
    else if (!open) return piece;
    return hide(piece);
  });
  return shown.join("");
}
