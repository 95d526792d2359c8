import { cutEnd } from "../../lib/text.ts";

/** A name that comes with the project. Quoted unless it is plain, so that it cannot pass for the harness's words. */
export function quoted(name: string, maxChars = 60): string {
  const short = cutEnd(name, maxChars);
  return /^[\w.@+:/-]+$/.test(short) ? short : JSON.stringify(short).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, "\uFFFD");
}
