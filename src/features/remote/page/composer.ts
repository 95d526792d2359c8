import type { Conversation } from "../../../ui/conversation.ts";
import { button, fill, h } from "./dom.ts";
import { stored } from "./stored.ts";

/** Well within a frame's size, however the text is encoded. */
const MAX_CHARS = 100_000;

interface Actions {
  send(text: string, plan: boolean): void;
  stop(): void;
}

export function createComposer({ send, stop }: Actions) {
  const draft = stored<string>("draft", "sessionStorage");
  const field = h("textarea", { ariaLabel: "Message", rows: 1, value: draft.get() ?? "", oninput: edited });
  const problem = h("p", { className: "problem", role: "alert" });
  const planButton = button("chip", "Plan", () => setPlan(!plan));
  const sendButton = h("button", { type: "button", className: "round send", ariaLabel: "Send", onclick: submit });
  const stopButton = h("button", { type: "button", className: "round stop", ariaLabel: "Stop", onclick: stop });
  let plan = false;
  let isLive = false;
  let wasPlanning = false;

  // Otherwise the field loses the focus, and the keyboard closes.
  for (const control of [planButton, sendButton, stopButton]) control.onmousedown = (event) => event.preventDefault();

  field.onkeydown = (event) => {
    const hasKeyboard = matchMedia("(hover: hover)").matches || event.metaKey || event.ctrlKey;
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || !hasKeyboard) return;
    event.preventDefault();
    submit();
  };

  function submit() {
    const text = field.value.trim();
    if (!text) return;
    if (text.length > MAX_CHARS)
      return complain(`That is over ${MAX_CHARS.toLocaleString("en")} characters. Shorten it.`);
    field.value = "";
    edited();
    send(text, plan);
  }

  function edited() {
    complain("");
    draft.set(field.value);
    field.style.height = "0";
    field.style.height = `${field.scrollHeight}px`;
    draw();
  }

  function setPlan(on: boolean) {
    plan = on;
    draw();
  }

  function draw() {
    sendButton.disabled = !/\S/.test(field.value);
    sendButton.hidden = isLive && sendButton.disabled;
    stopButton.hidden = !isLive;
    planButton.hidden = isLive;
    planButton.ariaPressed = String(plan);
    field.placeholder = isLive ? "Add a direction…" : plan ? "Plan before changing anything" : "Message";
  }

  const complain = (text: string) => fill(problem, text);

  return {
    node: h("footer", {}, problem, h("div", "composer", field, planButton, stopButton, sendButton)),
    complain,
    fit: edited,
    /** Gives back a message that the computer would not take. */
    restore(text: string, why: string) {
      field.value = [text, field.value].filter(Boolean).join("\n\n");
      edited();
      complain(`Not sent. ${why}`);
    },
    update({ run, isPlanning }: Conversation) {
      isLive = !!run;
      if (isPlanning !== wasPlanning) plan = isPlanning;
      wasPlanning = isPlanning;
      draw();
    },
  };
}
