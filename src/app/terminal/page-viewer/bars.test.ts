import { expect, test } from "bun:test";
import { SIZES } from "../../../testing/terminal.ts";
import { drawTabs } from "./bars.ts";

const TITLES = Array.from({ length: 24 }, (_, at) => `T${"ab日".repeat(at % 3)}${at}.`);

test.each(SIZES)("at %ix%i, each of many tabs has one place, in a bar of one height", (width, rows) => {
  const bars = TITLES.map((_, current) => drawTabs(TITLES, current, width, rows));
  const places = new Map();
  for (const [current, { lines, at }] of bars.entries()) {
    const plain = lines.map((line) => Bun.stripANSI(line));
    expect(plain).toHaveLength(bars[0].lines.length);
    expect(plain.length).toBeLessThanOrEqual(rows / 8 + 1);
    expect(Math.max(...plain.map((line) => Bun.stringWidth(line)))).toBe(width);

    const shown = [...TITLES.keys()].filter((index) => plain.join().includes(` ${TITLES[index]} `));
    expect(shown).toContain(current);
    for (const index of shown) {
      const y = plain.findIndex((line) => line.includes(` ${TITLES[index]} `));
      const x = Bun.stringWidth(plain[y].split(` ${TITLES[index]} `)[0] + TITLES[index]);
      expect([x, y]).toEqual(places.getOrInsert(index, [x, y]));
      expect(at(x, y)).toBe(index);
    }

    const rule = plain.length - 1;
    const [before, after] = [shown[0], TITLES.length - 1 - shown.at(-1)];
    expect(plain[rule].match(/\d+/g)?.map(Number) ?? []).toEqual([before, after].filter(Boolean));
    expect([at(1, rule), at(width - 2, rule)]).toEqual([
      before ? before - 1 : undefined,
      after ? shown.at(-1) + 1 : undefined,
    ]);
  }
});
