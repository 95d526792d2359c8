/** The place above the composer for what waits on the person: the oldest decision, or else a plan. */

import type { Conversation } from "../../../ui/conversation.ts";
import type { Call } from "../wire.ts";
import { approvalCard } from "./approval.ts";
import type { Respond } from "./card.ts";
import { pause } from "./computer.ts";
import { button, fill, h } from "./dom.ts";
import { questionsCard } from "./questions.ts";

/** A tap meant for whatever was there a moment ago must not answer what has just appeared. */
const GUARD_MS = 400;

export function createDock(act: (call: Call) => Promise<boolean>) {
  const node = h("div", "dock");
  let shownId: string | undefined;

  function update({ decisions, planRunId }: Conversation) {
    const [decision] = decisions.values();
    const id = decision?.decisionId ?? planRunId;
    if (id === shownId) return;
    shownId = id;
    if (!id) return fill(node);

    const submit = async (call: Call) => {
      card.disabled = true;
      // On success it stays so, until the event that takes it away.
      card.disabled = await act(call);
    };
    const respond: Respond = (answer) => submit({ method: "decisions.answer", params: { ...answer, decisionId: id } });
    const implement = () => submit({ method: "plans.implement", params: { runId: id } });
    const card = !decision
      ? h("fieldset", "buttons", button("primary", "Implement plan", implement))
      : decision.kind === "approval"
        ? approvalCard(decision, respond)
        : questionsCard(decision, respond);

    card.disabled = true;
    fill(node, card);
    void pause(GUARD_MS).then(() => {
      card.disabled = false;
    });
  }
  return { node, update };
}
