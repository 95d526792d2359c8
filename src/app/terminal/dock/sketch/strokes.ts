/** Which lines of a sketch are structure, and the arms that each of their cells has. */
import type { Frame } from "./frames.ts";
import { at, type Cell, type Grid, keyOf, range } from "./grid.ts";
import type { Rule } from "./rules.ts";

const UP = 1;
const DOWN = 2;
const LEFT = 4;
const RIGHT = 8;
const UPRIGHT = UP | DOWN;
const LEVEL = LEFT | RIGHT;

/** One straight line, as the arms that it gives to each cell. */
type Stroke = Map<string, number>;

function stroke(cells: Cell[], back: number, forward: number): Stroke {
  const last = cells.length - 1;
  return new Map(cells.map((cell, index) => [keyOf(cell), (index > 0 ? back : 0) | (index < last ? forward : 0)]));
}

const level = ({ y, ink }: Rule) =>
  stroke(
    ink.map((x) => ({ x, y })),
    LEFT,
    RIGHT,
  );

const upright = (x: number, top: number, bottom: number) =>
  stroke(
    range(top, bottom).map((y) => ({ x, y })),
    UP,
    DOWN,
  );

/** Structure is what a matched frame reaches, or a table with no frame. Whatever else looks like a line is text. */
export function structureOf(grid: Grid, rules: Rule[], frames: Frame[]): Map<string, number> {
  const sides = frames.flatMap(({ left, right, top, bottom }) => [left, right].map((x) => upright(x, top, bottom)));
  const strokes = [...sides, ...pipeLines(grid, rules), ...rules.map(level)];
  const arms = merge(
    figuresOf(strokes)
      .filter((figure) => figure.some((stroke) => sides.includes(stroke)) || isOpenTable(figure))
      .flat(),
  );
  for (const rule of rules.filter((rule) => leadsNowhere(rule, arms, frames))) {
    for (const key of level(rule).keys()) arms.delete(key);
  }
  return merge([arms, ...sides]);
}

/** Columns of pipes that meet a joint, or that go from rule to rule over several rows. A lone pipe is text. */
function pipeLines(grid: Grid, rules: Rule[]): Stroke[] {
  const cellsOf = (part: "ink" | "joints") =>
    new Set(rules.flatMap((rule) => rule[part].map((x) => keyOf({ x, y: rule.y }))));
  const [ink, joints] = [cellsOf("ink"), cellsOf("joints")];

  return range(0, (grid[0]?.length ?? 0) - 1).flatMap((x) => {
    const column = grid.map((_, y) => (at(grid, x, y) === "|" ? "|" : ink.has(keyOf({ x, y })) ? "-" : " ")).join("");
    return [...column.matchAll(/-?(?:\|+-?)+/g)].flatMap(({ index: top, 0: line }) => {
      const bottom = top + line.length - 1;
      const meetsJoint = bottom > top && range(top, bottom).some((y) => joints.has(keyOf({ x, y })));
      return meetsJoint || /^-\|.*\|-$/.test(line) ? [upright(x, top, bottom)] : [];
    });
  });
}

/** Groups the strokes that are connected by shared cells. */
function figuresOf(strokes: Stroke[]): Stroke[][] {
  const through = Map.groupBy(
    strokes.flatMap((stroke) => [...stroke.keys()].map((key) => ({ key, stroke }))),
    ({ key }) => key,
  );
  const left = new Set(strokes);
  const figures: Stroke[][] = [];
  for (const first of left) {
    const figure = new Set([first]);
    for (const member of figure) {
      left.delete(member);
      for (const key of member.keys()) for (const { stroke } of through.get(key) ?? []) figure.add(stroke);
    }
    figures.push([...figure]);
  }
  return figures;
}

/** It has a column that meets a rule midway, and no corner: a corner would belong to a frame that did not match. */
function isOpenTable(figure: Stroke[]): boolean {
  const junctions = [...merge(figure).values()].filter((arms) => arms & UPRIGHT && arms & LEVEL);
  const isCorner = (arms: number) => (arms & UPRIGHT) !== UPRIGHT && (arms & LEVEL) !== LEVEL;
  return junctions.some((arms) => (arms & LEVEL) === LEVEL) && !junctions.some(isCorner);
}

/** A rule of no frame that ends in a `+` which meets nothing has the wrong width, and stays as written. */
function leadsNowhere({ y, left, right, joints }: Rule, arms: Map<string, number>, frames: Frame[]): boolean {
  const isLoose = (x: number) => joints.includes(x) && [LEFT, RIGHT].includes(arms.get(keyOf({ x, y })) ?? 0);
  const bounds = (frame: Frame) => (frame.top === y || frame.bottom === y) && joints.includes(frame.left);
  return (isLoose(left) || isLoose(right)) && !frames.some(bounds);
}

function merge(strokes: Stroke[]): Map<string, number> {
  const merged = new Map<string, number>();
  for (const stroke of strokes) for (const [key, arms] of stroke) merged.set(key, (merged.get(key) ?? 0) | arms);
  return merged;
}
