import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { openNotebook } from "./notebook.ts";
import { editAsShown, membersOf } from "./notebook-edit.ts";

const unmasked = (text) => text;
const layout = fc.constantFrom("", " ", "  ", "\t");

test("the spans of a JSON value's members are those members", async () => {
  await fc.assert(
    fc.property(
      fc.oneof(fc.array(fc.jsonValue()), fc.dictionary(fc.string(), fc.jsonValue())),
      layout,
      (value, indent) => {
        const json = JSON.stringify(value, null, indent);
        const members = membersOf(json, 0).map(({ key, from, to }, at) => [
          key ?? `${at}`,
          JSON.parse(json.slice(from, to)),
        ]);
        expect(members).toEqual(Object.entries(JSON.parse(json)));
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});

const PIECES = [
  "\n",
  "\r\n",
  "x",
  '"',
  "\\",
  "é😀",
  "# %%",
  "## %% cell 1",
  "#> a",
  `data:a/b;base64,${"Qk".repeat(60)})`,
];
const source = fc.array(fc.constantFrom(...PIECES), { maxLength: 6 }).map((pieces) => pieces.join(""));
const lines = (text) => (text ? text.split(/(?<=\n)/) : []);
const cellOf = (text, at) => ({
  cell_type: "code",
  metadata: { at },
  outputs: [{ output_type: "stream", text: "# %%\nout" }],
  source: lines(text),
});

test("a line added to one cell's view changes that source, and no other byte", async () => {
  await fc.assert(
    fc.property(fc.array(source, { minLength: 1, maxLength: 4 }), fc.nat(), layout, (sources, pick, indent) => {
      const target = pick % sources.length;
      const fileOf = (texts) =>
        JSON.stringify({ cells: texts.map(cellOf), metadata: { n: 7 }, nbformat: 4 }, null, indent).replace(
          /\b7\b/,
          "7.0",
        );
      const bytes = Buffer.from(fileOf(sources));
      const header = `${openNotebook("a.ipynb", bytes, unmasked).mark} %% cell ${target + 1} [code]\n`;
      const edited = editAsShown("a.ipynb", bytes, unmasked, (view) => ({
        bytes: Buffer.from(view.toString().replace(new RegExp(`^${RegExp.escape(header)}`, "m"), "$&added\n")),
      }));
      const added = sources[target] ? `added\n${sources[target]}` : "added";
      expect(edited.bytes.toString()).toBe(fileOf(sources.with(target, added)));
    }),
    { seed: 1, numRuns: 300 },
  );
});
