/** Editors draw text as Markdown. What is not Markdown must be marked so, or part of it would vanish. */
import type { ContentBlock, ToolCallContent } from "@agentclientprotocol/sdk";
import { plain, visible } from "../../ui/plain.ts";

export const textBlock = (text: string): ContentBlock => ({ type: "text", text });

export const quoted = (text: string) => `\n\n${plain(text).replace(/^/gm, "> ")}\n\n`;

/** Every character shows, inside a fence that nothing in the text can close. */
export function codeBlock(text: string, language = ""): ToolCallContent {
  const longestRun = text.matchAll(/`+/g).reduce((longest, [run]) => Math.max(longest, run.length), 2);
  const fence = "`".repeat(longestRun + 1);
  return { type: "content", content: textBlock(`${fence}${language}\n${visible(text).replace(/\n$/, "")}\n${fence}`) };
}
