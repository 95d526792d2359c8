import { visible } from "../../../lib/text.ts";
import { h } from "./dom.ts";

/** A tool's output without its colours and other terminal sequences. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
export const plain = (text: string) => visible(text.replace(/\x1b\[[0-?]*[ -/]*[@-~]|\r(?=\n)/g, ""));

/** `pan` keeps every line whole, to be dragged sideways. `wrap` and `diff` leave nothing out of sight. */
export function codeBlock(text: string, layout: "pan" | "wrap" | "diff") {
  const block = h("pre", { className: layout, tabIndex: 0 });
  if (layout === "pan") block.append(text);
  else if (layout === "wrap") for (const line of text.split("\n")) block.append(h("span", {}, `${line}\n`));
  else for (const [className, line] of diffLines(text)) block.append(h("span", className, `${line}\n`));
  return block;
}

function diffLines(diff: string) {
  const lines = diff
    .replace(/\n$/, "")
    .split("\n")
    .filter((line) => !/^index \w+$/.test(line));
  // Inside a hunk, a line that starts with --- is a removed one. Each file of a diff of ours starts with all three.
  const startsFile = (at: number) =>
    /^--- .*\n\+\+\+ .*\n(@@|$)/.test(`${lines[at]}\n${lines[at + 1]}\n${lines[at + 2] ?? ""}`);
  return lines.map((line, at) => {
    const isHeader = startsFile(at) || startsFile(at - 1) || line.startsWith("@@");
    return [isHeader ? "meta" : line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "", line] as const;
  });
}
