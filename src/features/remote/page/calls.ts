import { visible } from "../../../lib/text.ts";
import type { Item } from "./conversation.ts";
import { fill, h } from "./dom.ts";
import { codeBlock, plain } from "./monospace.ts";

const TELLING_ARGUMENTS = ["command", "pattern", "path", "url", "query", "name", "title", "reason"];

const VERBS = new Map(
  Object.entries({
    read: "Read",
    ls: "List",
    grep: "Search",
    find: "Find",
    write: "Write",
    edit: "Edit",
    apply_patch: "Patch",
    bash: "Run",
    web_fetch: "Fetch",
    web_search: "Search the web",
    checklist_write: "Update the checklist",
    session_name: "Name the session",
    ask_user: "Ask you",
    spawn_subagent: "Start a subagent",
    wait_subagents: "Wait for subagents",
  }),
);

export const verbOf = (tool: string) => VERBS.get(tool) ?? visible(tool);

/** The argument that says most about a call. */
export function subjectOf(args: unknown): string {
  const given = new Map(typeof args === "object" && args !== null ? Object.entries(args) : []);
  return visible(TELLING_ARGUMENTS.map((key) => given.get(key)).find((value) => typeof value === "string") ?? "");
}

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

export function drawCall(fold: HTMLDetailsElement, { tool, args, state, text, diff }: Item & { kind: "call" }) {
  const subject = subjectOf(args);
  const line = [mark(state, state), h("b", {}, verbOf(tool)), h("span", "subject", subject.slice(0, 200))];
  return drawFold(fold, line, () =>
    diff
      ? [codeBlock(plain(diff), "diff")]
      : [
          codeBlock(subject || visible(JSON.stringify(args, null, 2) ?? ""), "wrap"),
          text !== "" && codeBlock(plain(text), "pan"),
        ],
  );
}
