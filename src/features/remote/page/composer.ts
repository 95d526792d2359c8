/** The message field, with its Plan switch and the Send and Stop buttons. */
import type { Conversation } from "../../../ui/conversation.ts";
import { button, fill, guard, h } from "./dom.ts";
import { stored } from "./stored.ts";

/** Well within a frame's size, however the text is encoded. */
const MAX_CHARS = 100_000;

interface Draft {
  text: string;
  plan: boolean;
  /** Whether the latest run was a plan run, when the page last looked. */
  wasPlanning?: boolean;
}

const saved = stored<Draft>("draft");
const draft = () => saved.get() ?? { text: "", plan: false };
const changeDraft = (fields: Partial<Draft>) => saved.set({ ...draft(), ...fields });

/** Puts messages that were not sent back before the draft, and gives its text. */
export function returnToDraft(messages: Draft[]) {
  const all = [...messages, draft()].filter(({ text }) => text);
  const text = all.map(({ text }) => text).join("\n\n");
  if (messages.length > 0) changeDraft({ text, plan: all.some(({ plan }) => plan) });
  return text;
}

interface Actions {
  send(text: string, plan: boolean): void;
  stop(): void;
}

export function createComposer({ send, stop }: Actions) {
  const field = h("textarea", { ariaLabel: "Message", rows: 1, oninput: () => edit({ text: field.value }) });
  const problem = h("p", { className: "problem", role: "alert" });
  const planButton = button("chip", "Plan", () => edit({ plan: !draft().plan }));
  const sendButton = h("button", { type: "button", className: "round send", ariaLabel: "Send", onclick: submit });
  const stopButton = h("button", { type: "button", className: "round stop", ariaLabel: "Stop", onclick: stop });
  stopButton.hidden = true;
  let liveRun: Conversation["run"];

  // Otherwise the field loses the focus, and the keyboard closes.
  for (const control of [planButton, sendButton, stopButton]) control.onmousedown = (event) => event.preventDefault();

  field.onkeydown = (event) => {
    const hasKeyboard = matchMedia("(hover: hover)").matches || event.metaKey || event.ctrlKey;
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !hasKeyboard) return;
    event.preventDefault();
    submit();
  };
  saved.watch(showDraft);

  function submit() {
    const text = field.value.trim();
    if (!text) return;
    if (text.length > MAX_CHARS)
      return complain(`That is over ${MAX_CHARS.toLocaleString("en")} characters. Shorten it.`);
    edit({ text: "" });
    send(text, planButton.ariaPressed === "true");
  }

  function edit(fields: Partial<Draft>) {
    complain("");
    changeDraft(fields);
    showDraft();
  }

  function showDraft() {
    const { text } = draft();
    if (field.value !== text) field.value = text;
    drawControls();
    field.style.height = "0";
    field.style.height = `${field.scrollHeight}px`;
  }

  function drawControls() {
    const { plan } = draft();
    const steers = liveRun?.kind === "request" && (!plan || liveRun.mode === "plan");
    sendButton.disabled = !/\S/.test(field.value);
    planButton.ariaPressed = String(plan);
    field.placeholder = steers
      ? "Add a direction…"
      : !plan
        ? "Message"
        : liveRun
          ? "Plan after this run"
          : "Plan before any change";
  }

  const complain = (text: string) => fill(problem, text);

  return {
    // Send and Plan never move or hide, so Stop never takes the place of a button that was just tapped.
    node: h("footer", {}, problem, h("div", "composer", field, stopButton, planButton, sendButton)),
    complain,
    showDraft,
    /** Gives back a message that the computer would not take. */
    restore(message: Draft, why: string) {
      returnToDraft([message]);
      showDraft();
      complain(`Not sent. ${why}`);
    },
    update({ run, isPlanning }: Conversation) {
      if (run && run.runId !== liveRun?.runId) guard(stopButton);
      liveRun = run;
      stopButton.hidden = !run;
      // The switch follows the session into planning and out of it, but never changes under a written message.
      const { text, plan, wasPlanning = false } = draft();
      if (isPlanning !== wasPlanning) changeDraft({ wasPlanning: isPlanning, plan: text ? plan : isPlanning });
      drawControls();
    },
  };
}
