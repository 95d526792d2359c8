/** A frame is matched when two rules have corners in the same two columns. A table is a stack of frames. */
import { at, type Grid, range } from "./grid.ts";
import type { Rule } from "./rules.ts";

export interface Frame {
  top: number;
  bottom: number;
  left: number;
  right: number;
  /** The inner columns at which both rules have a joint. */
  dividers: number[];
}

export const rowsInside = ({ top, bottom }: Pick<Frame, "top" | "bottom">) => range(top + 1, bottom - 1);

/** From the top left, so a frame comes before those nested in it. */
export function findFrames(grid: Grid, rules: Rule[]): Frame[] {
  const frames: Frame[] = [];
  for (const top of rules) {
    let covered = top.left;
    for (const left of top.joints) {
      if (left < covered) continue;
      const widest = top.joints
        .filter((right) => right > left)
        .reverse()
        .values()
        .map((right) => frameUnder(grid, rules, top, left, right))
        .find((frame) => frame !== undefined);
      if (!widest) continue;
      frames.push(widest);
      covered = widest.right;
    }
  }
  return frames;
}

function frameUnder(grid: Grid, rules: Rule[], top: Rule, left: number, right: number): Frame | undefined {
  for (const rule of rules) {
    if (rule.y <= top.y) continue;
    if (rule.joints.includes(left) && rule.joints.includes(right)) {
      const dividers = top.joints.filter((x) => x > left && x < right && rule.joints.includes(x));
      const frame = { top: top.y, bottom: rule.y, left, right, dividers };
      return isGap(grid, frame) ? undefined : frame;
    }
    // A rule that meets one side and misses the other may be a bottom of the wrong width. Nobody can tell.
    const meets = (x: number) => rule.left <= x && x <= rule.right;
    const hasSide = (x: number) => /[+|]/.test(at(grid, x, rule.y));
    if ((meets(left) || meets(right)) && !(hasSide(left) && hasSide(right))) return undefined;
  }
  return undefined;
}

/** The space between two boxes of one width also lies between two matching rules. */
function isGap(grid: Grid, frame: Frame): boolean {
  const hasSide = (y: number) => at(grid, frame.left, y) === "|" || at(grid, frame.right, y) === "|";
  const rows = rowsInside(frame);
  return rows.length === 0 || (!rows.some(hasSide) && hasSide(frame.top - 1) && hasSide(frame.bottom + 1));
}
