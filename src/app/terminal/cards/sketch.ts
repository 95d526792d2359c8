/** Draws an ASCII sketch with connected lines. It is for display only, and no character of text changes or moves. */

/** Indexed by a cell's arms: up 1, down 2, left 4, right 8. */
const GLYPHS = " │││─┘┐┤─└┌├─┴┬┼";

export interface SketchRow {
  text: string;
  /** A row of hyphens alone, which joins the border of whatever shows it. */
  isSeparator: boolean;
}

/** Every row is as wide as the wider of the sketch and the viewport. */
export function projectSketch(sketch: string, viewport = 0): SketchRow[] {
  const written = toGrid(sketch);
  const rules = cornerRules(written);
  const frames = findFrames(written, rules);
  const { grid, conflicts } = alignSides(written, frames);
  const arms = structureOf(grid, [...rules, ...tableRules(grid)], frames);
  const framedRows = new Set(frames.flatMap(rowsInside));

  return written.map((row, y) => {
    const width = Math.max(row.length, viewport);
    const isSeparator = /^ *--+ *$/.test(row.join("")) && !framedRows.has(y);
    if (isSeparator) return { text: "─".repeat(width), isSeparator };
    const drawn = conflicts.has(y) ? row : (grid[y] ?? row).map((char, x) => glyph(char, arms.get(keyOf({ x, y }))));
    return { text: drawn.join("").padEnd(width), isSeparator };
  });
}

/** A pipe that crosses a rule and joins nothing above or below stays a pipe. */
function glyph(char: string, arms = 0): string {
  const drawn = GLYPHS.charAt(arms);
  return arms === 0 || (char === "|" && drawn === "─") ? char : drawn;
}

/** A sketch is printable ASCII, so one character is one cell. */
type Grid = string[][];

interface Cell {
  x: number;
  y: number;
}

function toGrid(sketch: string): Grid {
  const lines = sketch.replace(/\n$/, "").split("\n");
  const width = Math.max(...lines.map((line) => line.trimEnd().length));
  return lines.map((line) => [...line.trimEnd().padEnd(width)]);
}

/** Beyond the edge there is nothing, which is not the same as a blank. */
const at = (grid: Grid, x: number, y: number) => grid[y]?.[x] ?? "";

const keyOf = ({ x, y }: Cell) => `${x},${y}`;

/** Both ends included. Empty when `to` is less than `from`. */
const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);

// Horizontal lines that might be structure. Whether they are depends on what they join.

interface Rule {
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
function cornerRules(grid: Grid): Rule[] {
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
function tableRules(grid: Grid): Rule[] {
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

const isOnRule = (grid: Grid, x: number, y: number) =>
  at(grid, x, y) === "+" && [at(grid, x - 1, y), at(grid, x + 1, y)].includes("-");

/** A `+` that touches no line is a plus sign, even in a title. */
const isJoint = (grid: Grid, x: number, y: number) =>
  isOnRule(grid, x, y) || (at(grid, x, y) === "+" && [at(grid, x, y - 1), at(grid, x, y + 1)].includes("|"));

// A frame is matched when two rules have corners in the same two columns. A table is a stack of frames.

interface Frame {
  top: number;
  bottom: number;
  left: number;
  right: number;
  /** The inner columns at which both rules have a joint. */
  dividers: number[];
}

const rowsInside = ({ top, bottom }: Pick<Frame, "top" | "bottom">) => range(top + 1, bottom - 1);

/** From the top left, so a frame comes before those nested in it. */
function findFrames(grid: Grid, rules: Rule[]): Frame[] {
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

// Models miscount columns. This puts the sides of matched frames where their corners say, touching only blanks.

type Direction = 1 | -1;

/** `conflicts` are the rows where text is in the way of a side. */
function alignSides(written: Grid, frames: Frame[]): { grid: Grid; conflicts: Set<number> } {
  const grid = written.map((row) => [...row]);
  const conflicts = new Set<number>();
  const claimed = new Set(
    frames.flatMap((frame) =>
      rowsInside(frame).flatMap((y) => [frame.left, ...frame.dividers, frame.right].map((x) => keyOf({ x, y }))),
    ),
  );

  for (const frame of frames) {
    for (const y of rowsInside(frame)) {
      const row = grid[y] ?? [];
      const isStrayFrom = (column: number) => (x: number) =>
        row[x] === "|" && !claimed.has(keyOf({ x, y })) && !isOwnLine(written, frame, column, x, y);
      const hasLeft = placeSide(row, frame.left, -1, isStrayFrom(frame.left));
      const hasRight = placeSide(row, frame.right, 1, isStrayFrom(frame.right));
      if (!hasLeft || !hasRight) conflicts.add(y);
      // A divider is never added: a cell may span two columns on purpose.
      for (const column of frame.dividers) pullIn(row, column, isStrayFrom(column));
    }
  }
  return { grid, conflicts };
}

function placeSide(row: string[], column: number, outward: Direction, isStray: (x: number) => boolean): boolean {
  if (row[column] !== " ") return row[column] === "|" || row[column] === "+";
  if (pullIn(row, column, isStray)) return true;
  if (textRunsOver(row, column, outward, isStray)) return false;
  row[column] = "|";
  return true;
}

/** Moves the nearest stray pipe that has only blanks between it and the column. */
function pullIn(row: string[], column: number, isStray: (x: number) => boolean): boolean {
  if (row[column] !== " ") return false;
  const before = row.findLastIndex((char, x) => x < column && char !== " ");
  const after = row.findIndex((char, x) => x > column && char !== " ");
  const [nearest] = [before, after].filter(isStray).sort((a, b) => Math.abs(a - column) - Math.abs(b - column));
  if (nearest === undefined) return false;
  row[nearest] = " ";
  row[column] = "|";
  return true;
}

/** Whether the blank at this column is only a space between the words of a row that is too long. */
function textRunsOver(row: string[], column: number, outward: Direction, isStray: (x: number) => boolean): boolean {
  if (/[^ |]/.test(row[column + outward] ?? " ")) return true;
  let x = column;
  while (row[x] !== undefined && row[x] !== "|") x += outward;
  return isStray(x);
}

/** A pipe is no stray if the line that it is part of also passes rows that have their side in place. */
function isOwnLine(grid: Grid, frame: Frame, column: number, x: number, y: number): boolean {
  const goesOn = (row: number) => at(grid, x, row) === "|" || isOnRule(grid, x, row);
  return [-1, 1].some((step) => {
    for (let row = y + step; row > frame.top && row < frame.bottom && goesOn(row); row += step) {
      if (/[+|]/.test(at(grid, column, row))) return true;
    }
    return false;
  });
}

// Which lines of a sketch are structure, and the arms that each of their cells has.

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

function level({ y, ink }: Rule): Stroke {
  const cells = ink.map((x) => ({ x, y }));
  return stroke(cells, LEFT, RIGHT);
}

function upright(x: number, top: number, bottom: number): Stroke {
  const cells = range(top, bottom).map((y) => ({ x, y }));
  return stroke(cells, UP, DOWN);
}

/** Structure is what a matched frame reaches, or a table with no frame. Whatever else looks like a line is text. */
function structureOf(grid: Grid, rules: Rule[], frames: Frame[]): Map<string, number> {
  const sides = frames.flatMap(({ left, right, top, bottom }) => [left, right].map((x) => upright(x, top, bottom)));
  const strokes = [...sides, ...pipeLines(grid, rules), ...rules.map(level)];
  const isStructure = (figure: Stroke[]) => figure.some((stroke) => sides.includes(stroke)) || isOpenTable(figure);
  const arms = merge(figuresOf(strokes).filter(isStructure).flat());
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
