/** A session's tree in lines: the current branch runs down the margin, and each other one is bracketed where it left. */
import type { TreeMessage } from "./branches.ts";

export interface TreeLine {
  message: TreeMessage;
  /** The brackets, and who spoke. */
  lead: string;
  /** Nothing follows it. */
  isEnd: boolean;
}

const SPEAKERS = { request: "You:", steering: "You:", reply: "Agent:", compaction: "Summary:" };
/** Deeper brackets would leave no room for the words. */
const MAX_DEPTH = 6;

export function layOutTree(messages: TreeMessage[]): TreeLine[] {
  const children = Map.groupBy(messages, ({ parentId }) => parentId);
  const lines: TreeLine[] = [];

  function follow(first: TreeMessage[], depth: number) {
    for (let choices = first; choices.length > 0; ) {
      const next = depth === 0 ? choices.find(({ isOnBranch }) => isOnBranch) : choices.at(-1);
      for (const other of choices) if (other !== next) follow([other], depth + 1);
      if (!next) return;
      const isFirst = choices === first;
      choices = children.get(next.entryId) ?? [];
      const isEnd = choices.length === 0;
      const own = isFirst ? (isEnd ? "╶ " : "╭ ") : isEnd ? "╰ " : "│ ";
      const brackets = depth === 0 ? "" : "│ ".repeat(Math.min(depth, MAX_DEPTH) - 1) + own;
      lines.push({ message: next, lead: brackets + SPEAKERS[next.kind], isEnd });
    }
  }
  follow(children.get(null) ?? [], 0);
  return lines;
}
