/** What the dock shows: the oldest pending decision or, when none waits, the outcome of the latest plan run. */
import type { Answer, Decision } from "../../../protocol/decisions.ts";
import { XagentError } from "../../../protocol/errors.ts";
import type { Plan } from "../../../protocol/records.ts";
import { plainLine } from "../../../ui/plain.ts";
import type { Context } from "../context.ts";
import { approvalCard } from "./approval-card.ts";
import type { Card } from "./card.ts";
import { Dock } from "./dock.ts";
import { planCard } from "./plan-card.ts";
import { QuestionCard } from "./question-card.ts";

export function mountDock(context: Context) {
  const { client } = context;
  const dock = new Dock(context);
  /** A card is kept while its decision waits, with all that has been chosen and typed in it. */
  let waiting: { decision: Decision; card: Card }[] = [];
  let plan: { card: Card; text: string } | undefined;
  const answering = new Set<string>();

  function update() {
    const [first, ...later] = waiting.filter(({ decision }) => !answering.has(decision.decisionId));
    if (first) dock.show({ card: first.card, aside: asideOf(first.decision, later.length) });
    else dock.show(plan && { card: plan.card, aside: "" });
    context.liftFromReply((!first && plan?.text) || "");
  }

  /** The store is asked each time, so it does not matter which client answered, or when the session was opened. */
  async function readPending() {
    const { session } = context;
    const { pending } = await client.call("decisions.wait", { sessionId: session.sessionId });
    if (session !== context.session) return;
    const known = new Map(waiting.map((item) => [item.decision.decisionId, item]));
    waiting = pending.map((decision) => known.get(decision.decisionId) ?? { decision, card: cardFor(decision) });
    update();
  }

  function cardFor(decision: Decision): Card {
    const answer = (given: Answer) => context.attempt(() => send(decision.decisionId, given));
    return decision.kind === "approval" ? approvalCard(decision, answer) : new QuestionCard(decision.questions, answer);
  }

  /** If the answer is refused, the card comes back as it was left. */
  async function send(decisionId: string, answer: Answer) {
    answering.add(decisionId);
    update();
    try {
      await client.call("decisions.answer", { decisionId, ...answer });
    } catch (error) {
      if (!(error instanceof XagentError && error.code === "already_decided")) throw error;
      context.note("That had already been settled elsewhere.", "warning");
    } finally {
      await readPending();
      answering.delete(decisionId);
      update();
    }
  }

  function showPlan(offered: typeof plan) {
    plan = offered;
    update();
  }

  function offerPlan(runId: string, outcome: Plan) {
    const { session } = context;
    const leaveFor = (start: () => Promise<void>) =>
      context.attempt(async () => {
        showPlan(undefined);
        await start().catch((error) => {
          if (session === context.session) showPlan(offered);
          throw error;
        });
      });
    const card = planCard(outcome, {
      implement: () => leaveFor(() => session.implement(runId)),
      revise: (request) => leaveFor(() => session.setMode("plan").then(() => session.send(request))),
      dismiss: () => showPlan(undefined),
    });
    const offered = { card, text: outcome.body ?? "" };
    showPlan(offered);
  }

  async function readLatestPlan() {
    const { session } = context;
    const { runs } = await client.call("runs.list", { sessionId: session.sessionId, limit: LATEST_RUNS });
    const latest = runs.find(({ parentRunId, goal }) => parentRunId === null && goal !== "" && !goal.startsWith("!"));
    if (latest?.plan && session === context.session && !session.liveRunId) offerPlan(latest.runId, latest.plan);
  }

  context.onComposerKey((data) => dock.takesFromComposer(data));
  context.onSession(() => {
    waiting = [];
    showPlan(undefined);
    context.attempt(readPending);
    context.attempt(readLatestPlan);
  });
  context.onEvent((event) => {
    if (event.type === "decision.requested" || event.type === "decision.resolved") context.attempt(readPending);
    if (event.parentRunId) return;
    // A compaction or a person's command is a run with no request, and leaves the plan standing.
    if (event.type === "run.started" && event.request !== "") showPlan(undefined);
    if (event.type === "run.settled" && event.plan) offerPlan(event.runId, event.plan);
  });
}

/** Enough to reach past the children of the latest run. */
const LATEST_RUNS = 50;

function asideOf({ subagent }: Decision, later: number): string {
  const asker = subagent && plainLine(`${subagent.profile ?? "subagent"}: ${subagent.title}`, 80);
  return [later > 0 && `1 of ${later + 1}`, asker].filter(Boolean).join(" · ");
}
