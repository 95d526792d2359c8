import { exactly } from "../../../lib/text.ts";
import { detailsOf, HOST_CHOICES, rememberedAs, titleOf, warningsOf } from "../../../protocol/approval-words.ts";
import type { Decision } from "../../../protocol/decisions.ts";
import { askedBy, card, noteField, type Respond } from "./card.ts";
import { button, h } from "./dom.ts";
import { codeBlock } from "./monospace.ts";

export function approvalCard(decision: Decision<"approval">, respond: Respond) {
  const { action, rememberable, subagent } = decision;
  const { command, url, diff, effect } = action;
  const details = exactly(detailsOf(action).join("\n"));
  const remember = h("input", { type: "checkbox" });
  const note = noteField("Add a note (optional)");
  const choices = (action.hosts ? [{ remember: undefined, label: "Allow once" }, ...HOST_CHOICES] : []).map(
    (choice) => ({
      ...choice,
      input: h("input", { type: "radio", name: "remember", checked: !choice.remember }),
    }),
  );
  const chosen = () => (remember.checked ? "session" : choices.find(({ input }) => input.checked)?.remember);
  const answer = (allow: boolean) => () =>
    respond({ allow, note: note.value.trim() || undefined, remember: allow ? chosen() : undefined });

  return card(
    "Approval",
    [
      subagent && askedBy("Subagent", subagent),
      h("h2", effect === "outside" ? "danger" : "", titleOf(decision)),
      ...warningsOf(action).map((warning) => h("p", "warning", exactly(warning))),
      ...[command, url].map((text) => text && codeBlock(exactly(text), "wrap")),
      details && ((command ?? url) ? h("p", "quiet verbatim", details) : codeBlock(details, "wrap")),
      diff && codeBlock(exactly(diff), "diff"),
      ...choices.map(({ input, label }) => h("label", "option", input, label)),
      rememberable &&
        !action.hosts &&
        h("label", "option", remember, `Always permit ${rememberedAs(action)} in this session`),
      note,
    ],
    [button("", "Deny", answer(false)), button("primary", "Allow", answer(true))],
  );
}
