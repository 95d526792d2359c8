import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { startApp } from "../app.ts";
import { useTools } from "../use-tools.ts";

const SHOT = "Screenshot at 9.41\u202fAM.txt";
const TYPED = "Screenshot at 9.41 AM.txt";
const NOTE = `[The real name is ${SHOT}, with U+202F.]\n`;
const patch = (...lines) => ["apply_patch", { patch: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") }];

test.each([
  ["a no-break space", "a\u00a0b", "a b"],
  ["a combining accent", "cafe\u0301", "caf\u00e9"],
  ["a composed accent", "caf\u00e9", "cafe\u0301"],
  ["curly quotes and a dash", "Jo\u2019s \u201cplan\u201d \u2013 2", `Jo's "plan" - 2`],
  ["a mark without width", "\u200eplan", "plan"],
  ["nothing odd", "a b", "a\u202fb"],
])("a name with %s is found by one that looks like it", async (_, real, typed) => {
  await using app = await startApp({ files: { [`${real}/${real}`]: "inside" } });
  const [result] = await useTools(app, [["read", { path: `${typed}/${typed}` }]]);
  expect(result.text).toEndWith("1\tinside");
  expect(result.details.path).toBe(`${app.repo}/${real}/${real}`);
});

test("every file tool takes a lookalike name and tells the real one, and none makes a twin", async () => {
  await using app = await startApp({ files: { [SHOT]: "one\n", "my\u00a0docs/a": "text\n" } });
  const results = await useTools(app, [
    ["write", { path: TYPED, content: "blind" }],
    ["read", { path: TYPED }],
    ["edit", { path: TYPED, old_string: "one", new_string: "two" }],
    ["grep", { path: TYPED, pattern: "two" }],
    ["write", { path: TYPED, content: "three" }],
    ["find", { pattern: "*41 AM*" }],
    ["ls", { path: "my docs" }],
    ["find", { path: "my docs", pattern: "*" }],
    ["write", { path: "my docs/new/b", content: "" }],
  ]);
  const folder = "[The real name is my\u00a0docs, with U+00A0.]\n";
  expect(results.map(({ text }) => text)).toEqual([
    expect.stringMatching(/looks the same.*U\+202F.*Read it/),
    `${NOTE}1\tone`,
    `${NOTE}Edited ${SHOT}: 1 replacement at line 1.`,
    `${NOTE}${SHOT}:1:two`,
    `${NOTE}Replaced ${SHOT} (5 bytes).`,
    SHOT,
    `${folder}a`,
    `${folder}my\u00a0docs/a`,
    expect.stringContaining("Created my\u00a0docs/new/b"),
  ]);
  expect(readdirSync(app.repo).sort()).toEqual([".git", SHOT, "my\u00a0docs"]);
});

test("a patch takes lookalike names, and can give a file the plain one", async () => {
  await using app = await startApp({ api: "responses", files: { [SHOT]: "one\n", "a\u00a0b": "" } });
  const [added, changed] = await useTools(app, [
    patch(`*** Add File: ${TYPED}`, "+blind"),
    patch(`*** Update File: ${TYPED}`, `*** Move to: ${TYPED}`, "-one", "+two", "*** Delete File: a b"),
  ]);
  expect(added).toMatchObject({ isError: true, text: expect.stringContaining(`${SHOT} already exists`) });
  expect(changed.text).toContain("U+202F");
  expect(readdirSync(app.repo).sort()).toEqual([".git", TYPED]);
  expect(app.read(TYPED)).toBe("two\n");
});

test("an exact name wins, two lookalikes are not chosen between, and none leads to a hidden path", async () => {
  await using app = await startApp({
    files: { "a b": "plain", "a\u00a0b": "odd", "c\u00a0d": "", "c\u202fd": "", "../home/.ssh/my\u00a0key": "SECRET" },
  });
  app.sh("ln -s ~/.ssh 'my\u00a0link'");
  const paths = ["a b", "c d", "~/.ssh/my key", "~/\uff0essh/my key", "my link/my key"];
  const [exact, ...rest] = await useTools(
    app,
    paths.map((path) => ["read", { path }]),
  );
  expect(exact.text).toBe("1\tplain");
  expect(rest.map(({ refused, text }) => refused ?? text.match(/does not exist/)?.[0])).toEqual([
    "does not exist",
    "outside_workspace",
    "does not exist",
    "outside_workspace",
  ]);
  expect(app.model.requests.at(-1).raw).not.toMatch(/SECRET|my\u00a0key/);
});

test("brackets and braces in a glob also stand for themselves", async () => {
  const [id, style, slug, group] = [
    "app/[id]/page.tsx",
    "app/[id]/a.css",
    "app/[[...slug]]/page.tsx",
    "app/(shop)/b.ts",
  ];
  const [braces, template, comma, route] = ["{a}/c.py", "{{cookiecutter.name}}/d.py", "{x,y}.md", "pages/[id].vue"];
  const names = [id, style, slug, group, braces, template, comma, route];
  await using app = await startApp({ files: Object.fromEntries(names.map((name) => [name, "hit"])) });
  const cases = [
    ...names.map((name) => [name, [name]]),
    ["[id].vue", [route]],
    ["**/[id]/*.{tsx,css}", [style, id]],
    ["app/\\[id\\]/*.tsx", [id]],
    ["{{cookiecutter.name}}/*.{py,md}", [template]],
    ["[b-c].*", [group, braces]],
    ["!app/[id]/**", names.slice(2).sort()],
  ];
  const results = await useTools(app, [
    ...cases.map(([pattern]) => ["find", { pattern }]),
    ["grep", { pattern: "hit", glob: "app/[id]/*.tsx" }],
  ]);
  expect(results.map(({ text }) => text)).toEqual([...cases.map(([, found]) => found.join("\n")), `${id}:1:hit`]);
});
