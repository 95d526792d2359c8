/** Horizontal lines that might be structure. Whether they are depends on what they join. */
import { at, type Grid, range } from "./grid.ts";

export interface Rule {
  y: number;
  left: number;
  right: number;
  /** The columns of its `+` and `|`. */
  joints: number[];
  /** The columns that are line, which leaves out a title. */
  ink: number[];
}

const BETWEEN_JOINTS = /^-(.*-)?$|^--[^|]*$|^[^|]*--$/;
/** In `-- e-mail --json ----- 3 new --`, the hyphens at the ends and the long run. */
const LINE_AROUND_TITLE = /^-+|-+$|-{3,}/g;
/** `|----|`, `|----+` and `+----|`. */
const FROM_A_PIPE = /(?<=\|)-{2,}(?=[+|])|(?<=\+)-{2,}(?=\|)/g;
/** `----+----`, under the heading of a table with no frame. */
const OPEN_ENDED = /(?<!\S)-{2,}(?:[+|]-{2,})+(?!\S)/g;

/** Rules from `+` to `+`, each as long as it goes: `+---+-- Title --+` is one. */
export function cornerRules(grid: Grid): Rule[] {
  const rules: Rule[] = [];
  for (const [y, row] of grid.entries()) {
    const joints = range(0, row.length - 1).filter((x) => isJoint(grid, x, y));
    for (const [index, right] of joints.entries()) {
      const left = joints[index - 1];
      if (left === undefined) continue;
      const between = row.slice(left + 1, right).join("");
      if (!BETWEEN_JOINTS.test(between)) continue;

      const ink = [...between.matchAll(LINE_AROUND_TITLE)].flatMap((run) =>
        range(left + 1 + run.index, left + run.index + run[0].length),
      );
      const last = rules.at(-1);
      const start = last?.y === y && last.right === left ? rules.pop() : undefined;
      rules.push({
        y,
        left: start?.left ?? left,
        right,
        joints: [...(start?.joints ?? [left]), right],
        ink: [...(start?.ink ?? [left]), ...ink, right],
      });
    }
  }
  return rules;
}

/** The rules of tables that are written without corners. */
export function tableRules(grid: Grid): Rule[] {
  return grid.flatMap((row, y) => {
    const line = row.join("");
    const rule = (left: number, right: number): Rule => {
      const ink = range(left, right);
      return { y, left, right, ink, joints: ink.filter((x) => row[x] !== "-") };
    };
    return [
      ...line.matchAll(FROM_A_PIPE).map((run) => rule(run.index - 1, run.index + run[0].length)),
      ...line.matchAll(OPEN_ENDED).map((run) => rule(run.index, run.index + run[0].length - 1)),
    ];
  });
}

export const isOnRule = (grid: Grid, x: number, y: number) =>
  at(grid, x, y) === "+" && [at(grid, x - 1, y), at(grid, x + 1, y)].includes("-");

/** A `+` that touches no line is a plus sign, even in a title. */
const isJoint = (grid: Grid, x: number, y: number) =>
  isOnRule(grid, x, y) || (at(grid, x, y) === "+" && [at(grid, x, y - 1), at(grid, x, y + 1)].includes("|"));
