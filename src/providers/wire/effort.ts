import { Effort } from "../../protocol/run-config.ts";
import type { Target } from "../target.ts";

const rank = (effort: Effort) => Effort.options.indexOf(effort);

/** The nearest effort that the model takes, the higher of two as near. Null means that none is to be sent. */
export function effortFor({ efforts, thinking }: Target, asked: Effort | null): Effort | null {
  if (asked === null || thinking === "none") return null;
  if (efforts === null) return asked;
  const distance = (effort: Effort) => Math.abs(rank(effort) - rank(asked));
  return efforts.toSorted((a, b) => distance(a) - distance(b) || rank(b) - rank(a))[0] ?? null;
}
