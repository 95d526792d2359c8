/** The card above the composer: the oldest approval or question that waits, or else a plan to implement. */

import { exactly } from "../../../lib/text.ts";
import type { Decision } from "../../../protocol/decisions.ts";
import type { Question } from "../../../protocol/questions.ts";
import { detailsOf, rememberChoices, sandboxNote, titleOf, warningsOf } from "../../../ui/approval-words.ts";
import type { Conversation } from "../../../ui/conversation.ts";
import type { DeviceCall, GuestMethods } from "../wire.ts";
import { button, type Child, fill, guard, h } from "./dom.ts";
import { codeBlock } from "./markdown.ts";
import { stored } from "./stored.ts";

/** What the person has entered on a card and not yet sent: each input's value, and the question in view. */
const savedForm = stored<{ id: string; values: (string | boolean)[]; position: number }>("form");

export function createDock(act: (call: DeviceCall) => Promise<boolean>) {
  const node = h("div", "dock");
  let shownId: string | undefined;

  function update({ decisions, planRunId }: Conversation) {
    const [decision] = decisions.values();
    const id = decision?.decisionId ?? planRunId;
    if (id === shownId) return;
    shownId = id;
    if (savedForm.get()?.id !== id) savedForm.set(undefined);
    if (!id) return fill(node);

    const submit = async (call: DeviceCall) => {
      shown.disabled = true;
      // On success it stays so, until the event that takes it away.
      shown.disabled = await act(call);
    };
    const respond: Respond = (answer) => submit({ method: "decisions.answer", params: { ...answer, decisionId: id } });
    const implement = (mode: { permission?: "auto" }) => () =>
      submit({ method: "plans.implement", params: { runId: id, ...mode } });
    const shown = !decision
      ? h(
          "fieldset",
          "buttons",
          button("", "Implement in auto", implement({ permission: "auto" })),
          button("primary", "Implement plan", implement({})),
        )
      : decision.kind === "approval"
        ? approvalCard(decision, respond)
        : questionsCard(decision, respond);

    guard(shown);
    fill(node, shown);
  }
  return { node, update };
}

type Respond = (answer: Omit<GuestMethods["decisions.answer"]["params"], "decisionId">) => void;

/** Something that waits for the person. Its body scrolls, and its buttons stay under the thumb. */
const card = (ariaLabel: string, body: Child[], buttons: Child[]) =>
  h("fieldset", { className: "card", ariaLabel }, h("div", "body", ...body), h("div", "buttons", ...buttons));

/** Fills a card with what was entered before a reload, and gives the function that saves it. */
function keepForm(node: HTMLElement, id: string) {
  const inputs = [...node.querySelectorAll("input")];
  for (const [index, input] of inputs.entries()) {
    const value = savedForm.get()?.values[index];
    if (typeof value === "string") input.value = value;
    else if (value !== undefined) input.checked = value;
  }
  return (position = 0) =>
    savedForm.set({
      id,
      values: inputs.map(({ type, value, checked }) => (type === "text" ? value : checked)),
      position,
    });
}

const noteField = (placeholder: string) =>
  h("input", { type: "text", className: "note", placeholder, ariaLabel: "Note", maxLength: 10_000 });

const askedBy = (what: string, subagent: { title: string } | undefined) =>
  h("p", "eyebrow", subagent ? `${what} · ${subagent.title}` : what);

function approvalCard(decision: Decision<"approval">, respond: Respond) {
  const { action, subagent } = decision;
  const { command, url, diff, effect } = action;
  const details = exactly(detailsOf(action).join("\n"));
  const note = noteField("Add a note (optional)");
  const sandbox = sandboxNote(action);
  // A phone may not have one exact command or tool remembered beyond its session.
  const longer = rememberChoices(decision).filter(({ remember }) => remember !== "workspace" || action.hosts);
  const choices = (longer.length > 0 ? [{ remember: undefined, label: "Allow once" }, ...longer] : []).map(
    (choice) => ({ ...choice, input: h("input", { type: "radio", name: "remember", checked: !choice.remember }) }),
  );
  const chosen = () => choices.find(({ input }) => input.checked)?.remember;
  const answer = (allow: boolean) => () =>
    respond({ allow, note: note.value.trim() || undefined, remember: allow ? chosen() : undefined });

  const node = card(
    "Approval",
    [
      subagent && askedBy("Subagent", subagent),
      h("h2", effect === "outside" ? "danger" : "", titleOf(decision)),
      ...warningsOf(action).map((warning) => h("p", "warning", exactly(warning))),
      ...[command, url].map((text) => text && codeBlock(exactly(text), "wrap")),
      details && ((command ?? url) ? h("p", "quiet verbatim", details) : codeBlock(details, "wrap")),
      sandbox && h("p", "quiet", sandbox),
      diff && codeBlock(exactly(diff), "diff"),
      ...choices.map(({ input, label }) => h("label", "option", input, label)),
      note,
    ],
    [button("", "Deny", answer(false)), button("primary", "Allow", answer(true))],
  );
  const save = keepForm(node, decision.decisionId);
  node.oninput = () => save();
  return node;
}

/** One question at a time. The answers are sent together, after the last. */
function questionsCard({ decisionId, questions, subagent }: Decision<"question">, respond: Respond) {
  const forms = questions.map(questionForm);
  let position = savedForm.get()?.position ?? 0;
  const isLast = () => position === forms.length - 1;
  const eyebrow = h("div");

  // Dismiss drops every answer, so it is far from the buttons that are tapped again and again.
  const top = h(
    "div",
    "top",
    eyebrow,
    button("link", "Dismiss", () => respond({ dismiss: true })),
  );
  const back = button("", "Back", () => go(-1));
  const next = button("primary", "", () => (isLast() ? respond({ answers: forms.map(({ read }) => read()) }) : go(1)));
  const node = card("Questions", [top, ...forms.map(({ node }) => node)], [forms.length > 1 && back, next]);
  const save = keepForm(node, decisionId);
  let chosen: EventTarget[] = [];

  function go(step: number) {
    position += step;
    guard(node);
    showQuestion();
  }

  function showQuestion() {
    for (const [index, form] of forms.entries()) form.node.hidden = index !== position;
    const count = forms.length > 1 ? ` · ${position + 1} of ${forms.length}` : "";
    eyebrow.replaceChildren(askedBy(`${questions[position]?.label}${count}`, subagent));
    back.disabled = position === 0;
    next.textContent = isLast() ? "Answer" : "Next";
    top.parentElement?.scrollTo(0, 0);
    update();
  }

  function update() {
    const { choices = [], note } = forms[position]?.read() ?? {};
    next.disabled = choices.length === 0 && !note;
    chosen = [...node.querySelectorAll("[type=radio]:checked")];
    save(position);
  }

  node.oninput = update;
  // A second tap clears a radio button, so that a note can be the whole answer.
  node.onclick = ({ target }) => {
    if (!(target instanceof HTMLInputElement) || !chosen.includes(target)) return;
    target.checked = false;
    update();
  };
  showQuestion();
  return node;
}

function questionForm({ question, multi, choices }: Question, position: number) {
  const note = noteField("A note, or your own answer");
  const options = choices.map(({ label, description, uiSketch }) => {
    const input = h("input", { type: multi ? "checkbox" : "radio", name: `question-${position}`, value: label });
    const words = h("span", {}, h("b", {}, label), description && h("span", "quiet", description));
    return {
      input,
      node: h("div", "choice", h("label", "option", input, words), uiSketch && codeBlock(uiSketch, "pan")),
    };
  });
  return {
    node: h("div", "question", h("h2", {}, question), ...options.map(({ node }) => node), note),
    read: () => ({
      choices: options.flatMap(({ input }) => (input.checked ? input.value : [])),
      note: note.value.trim() || undefined,
    }),
  };
}
