import type { GuestMethods } from "../guest-methods.ts";
import { type Child, h } from "./dom.ts";

export type Respond = (answer: Omit<GuestMethods["decisions.answer"]["params"], "decisionId">) => void;

/** Something that waits for the person. Its body scrolls, and its buttons stay under the thumb. */
export const card = (ariaLabel: string, body: Child[], buttons: Child[]) =>
  h("fieldset", { className: "card", ariaLabel }, h("div", "body", ...body), h("div", "buttons", ...buttons));

export const noteField = (placeholder: string) =>
  h("input", { type: "text", className: "note", placeholder, ariaLabel: "Note", maxLength: 10_000 });

export const askedBy = (what: string, subagent: { title: string } | undefined) =>
  h("p", "eyebrow", subagent ? `${what} · ${subagent.title}` : what);
