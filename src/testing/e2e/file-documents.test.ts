import { expect, test } from "bun:test";
import { API_KEY, startApp } from "../app.ts";
import { useTools } from "../use-tools.ts";

const read = (path, place = {}) => ["read", { path, ...place }];
const edit = (old_string, new_string) => ["edit", { path: "a.ipynb", old_string, new_string }];
const saying = (words) => ({ isError: true, text: expect.stringContaining(words) });

const HELVETICA = "/Subtype/Type1/BaseFont/Helvetica";

/** Each page is a list of lines. It has no table of offsets, which readers rebuild. */
function pdf(pages, { font = HELVETICA, trailer = "", page = "" } = {}) {
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, at) => `${4 + 2 * at} 0 R`).join(" ")}]>>`,
    `<</Type/Font${font}>>`,
    ...pages.flatMap((lines, at) => {
      const content = `BT /F 2 Tf 3 TL 10 9000 Td ${lines.map((line) => `(${line})'`).join(" ")} ET`;
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 9100]/Resources<</Font<</F 3 0 R>>>>/Contents ${5 + 2 * at} 0 R${page}>>`,
        `<</Length ${content.length}>>stream\n${content}\nendstream`,
      ];
    }),
  ];
  const body = objects.map((object, at) => `${at + 1} 0 obj\n${object}\nendobj\n`).join("");
  return `%PDF-1.4\n${body}trailer\n<</Root 1 0 R${trailer}>>\n`;
}

test("a PDF is read by pages, whatever its name", async () => {
  const field = "/Annots[<</Subtype/Widget/FT/Tx/T(name)/V(Ada)/Rect[0 0 9 9]>>]";
  await using app = await startApp({
    files: {
      report: pdf([["One", "and a half"], [], [`Key ${API_KEY}`]]),
      "form.pdf": pdf([["Name"]], { page: field }),
    },
  });
  const results = await useTools(app, [
    read("report"),
    read("report", { limit: 1 }),
    read("report", { offset: 3 }),
    read("report", { offset: 4 }),
    read("form.pdf"),
  ]);
  expect(results.map(({ text }) => text)).toEqual([
    expect.stringMatching(
      /^\[Page 1 of 3\]\nOne\nand a half\n\[Page 2 of 3\]\n\[No text.*scan.*\n\[Page 3 of 3\]\nKey/,
    ),
    "[Page 1 of 3]\nOne\nand a half\n[Go on with offset=2.]",
    "[Page 3 of 3]\nKey [redacted]",
    expect.stringContaining("has 3 pages"),
    "[Page 1 of 1]\nName\n[Field name: Ada]",
  ]);
});

test("a PDF's page that does not fit is read in parts, with nothing lost", async () => {
  const lines = Array.from({ length: 1500 }, (_, at) => `Line ${at} ${"word ".repeat(8)}end`);
  await using app = await startApp({ files: { "a.pdf": pdf([lines]) } });
  const [first] = await useTools(app, [read("a.pdf")]);
  const [, start, column] = /^\[Page 1 of 1\]\n(.*)\n\[Page 1 is cut. Go on with offset=1 column=(\d+)\.\]$/s.exec(
    first.text,
  );
  const [rest] = await useTools(app, [read("a.pdf", { column: Number(column) })]);
  expect(start + rest.text.replace("[Page 1 of 1]\n", "")).toBe(lines.join("\n"));
});

test("a PDF that is locked, damaged or in a font that read lacks says so", async () => {
  const hash = `<${"ab".repeat(32)}>`;
  const japanese =
    "/Subtype/Type0/BaseFont/J/Encoding/UniJIS-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/J>>]";
  await using app = await startApp({
    files: {
      locked: pdf([["x"]], { trailer: `/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O${hash}/U${hash}>>` }),
      damaged: pdf([["x"]]).slice(0, 40),
      japanese: pdf([["ab"]], { font: japanese }),
    },
  });
  expect(await useTools(app, [read("locked"), read("damaged"), read("japanese")])).toMatchObject([
    saying("opens only with a password"),
    saying("is a damaged PDF"),
    { text: expect.stringContaining("Korean text is missing") },
  ]);
});

const PICTURE = "iVBORw0KGgo".repeat(500);
const code = (id, source, outputs = []) => ({
  cell_type: "code",
  execution_count: 1,
  id,
  metadata: {},
  outputs,
  source,
});
const CELLS = [
  { cell_type: "markdown", id: "a", metadata: {}, source: ["# Title\n", `![](data:image/png;base64,${PICTURE})`] },
  code(
    "b",
    ['print("hi")\n', "plot()"],
    [
      { output_type: "stream", name: "stdout", text: ["10%\r100%\n", "hi\n"] },
      { output_type: "display_data", data: { "image/png": PICTURE, "text/plain": ["<Figure>"] }, metadata: {} },
    ],
  ),
  code(
    "c",
    ["1 / 0"],
    [{ output_type: "error", ename: "E", evalue: "", traceback: ["\x1b[31m--> 1 / 0\x1b[0m", "E"] }],
  ),
];
const notebook = (cells, name = "python3") =>
  `${JSON.stringify({ cells, metadata: { kernelspec: { name } }, nbformat: 4, nbformat_minor: 5 }, null, 1)}\n`;

test("a notebook is read as cells and outputs, and edited as it was read", async () => {
  await using app = await startApp({ files: { "a.ipynb": notebook(CELLS) } });
  const [seen, ...edits] = await useTools(app, [
    read("a.ipynb"),
    edit('print("hi")\nplot()', 'print("a\\tb")\nplot()\n# %% [markdown]\nNotes'),
    edit("1 / 0", "1 / 2"),
    edit("# Title", "# Other"),
    edit('"name": "python3"', '"name": "ir"'),
  ]);
  expect(seen.text.replace(/^\d+\t/gm, "").split("\n")).toEqual([
    expect.stringContaining("A notebook"),
    ...["# %% cell 1 [markdown]", "# Title", expect.stringMatching(/^!\[\]\(data:image\/png;base64,\[base64 \w+\]\)$/)],
    ...["# %% cell 2 [code]", 'print("hi")', "plot()", "#> 100%", "#> hi", "#> <Figure>", "#> [image/png]"],
    ...["# %% cell 3 [code]", "1 / 0", "#> --> 1 / 0", "#> E"],
  ]);
  expect(edits).toMatchObject(Array(4).fill({ isError: false }));
  const { id } = JSON.parse(app.read("a.ipynb")).cells[2];
  expect(id).toMatch(/^\w{8,}$/);
  const cells = [
    { ...CELLS[0], source: CELLS[0].source.with(0, "# Other\n") },
    { ...CELLS[1], source: ['print("a\\tb")\n', "plot()"] },
    { cell_type: "markdown", id, metadata: {}, source: ["Notes"] },
    { ...CELLS[2], source: ["1 / 2"] },
  ];
  expect(app.read("a.ipynb")).toBe(notebook(cells, "ir"));
});

test("a patch deletes and adds a notebook's cells, and outputs stay with their source", async () => {
  await using app = await startApp({ api: "responses", files: { "a.ipynb": notebook(CELLS) } });
  const hunks = [
    ...["@@", " # %% cell 2 [code]", "+setup()", "+# %% cell 3 [code]", ' print("hi")'],
    ...["@@", "-# %% cell 3 [code]", "-1 / 0"],
  ];
  const patch = ["*** Begin Patch", "*** Update File: a.ipynb", ...hunks, "*** End Patch"].join("\n");
  await useTools(app, [read("a.ipynb"), ["apply_patch", { patch }]]);
  const added = { ...code(expect.any(String), ["setup()"]), execution_count: null };
  expect(JSON.parse(app.read("a.ipynb")).cells).toEqual([CELLS[0], added, CELLS[1]]);
});

test("no change breaks a notebook, and a broken one is read and mended as text", async () => {
  await using app = await startApp({
    files: { "a.ipynb": notebook(CELLS), "b.ipynb": `<<<<<<< ours\n${notebook([])}` },
  });
  const [, ...results] = await useTools(app, [
    read("a.ipynb"),
    ["write", { path: "a.ipynb", content: "print(1)\n" }],
    ["write", { path: "new.ipynb", content: "# %% [code]\nprint(1)\n" }],
    edit('"nbformat": 4,', '"nbformat": 4'),
    edit("#> 100%", "#> 50%"),
    edit("plot()", "# %% [sql]"),
    read("b.ipynb"),
    ["edit", { path: "b.ipynb", old_string: "<<<<<<< ours\n", new_string: "" }],
  ]);
  expect(results).toMatchObject([
    ...Array(3).fill(saying("stored as JSON")),
    saying("Outputs change only"),
    saying("Start a cell with"),
    { text: expect.stringMatching(/not a valid notebook.*\n1\t<<<<<<< ours/) },
    { isError: false },
  ]);
  expect(app.sh("git status --short")).toBe(" M b.ipynb\n");
});
