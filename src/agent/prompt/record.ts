/** Handing a model something to look at, which it must not take for a message to itself. */

import { cutMiddle } from "../../lib/text.ts";
import { charsFor, tokensIn } from "./window.ts";

export const asRecord = (text: string) =>
  `<record>\n${text.replace(/<(?=\s{0,20}\/?\s{0,20}(?:record|harness)\b)/gi, "&lt;")}\n</record>`;

/** Keeps both ends. A character can take several bytes, so it may need to cut more than once. */
export function fitTokens(text: string, maxTokens: number): string {
  let fitted = text;
  for (let chars = charsFor(maxTokens); tokensIn(fitted) > maxTokens && chars > 0; chars = (chars * 3) >> 2) {
    fitted = cutMiddle(text, chars);
  }
  return fitted;
}
