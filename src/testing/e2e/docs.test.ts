import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { FEATURES } from "../../app/features.ts";
import { builtInCommands } from "../../ui/slash-commands.ts";
import { startApp } from "../app.ts";
import { calls } from "../model-server/script.ts";
import { lacks, XAGENT } from "../process.ts";
import { REFERENCE, renderReference } from "../reference.ts";

const ROOT = join(import.meta.dir, "../../..");

test("the protocol reference is what the schemas give (if not: npm run docs)", async () => {
  expect(await Bun.file(REFERENCE).text()).toBe(await renderReference());
});

test("the page on commands has every command", async () => {
  const page = await Bun.file(join(ROOT, "docs/commands.md")).text();
  expect(
    builtInCommands(FEATURES)
      .map(({ route }) => route)
      .filter(({ name }) => !new RegExp(`\`/${name}[ \`]`).test(page)),
  ).toEqual([]);
});

for (const [program, example] of [
  [process.execPath, "host.ts"],
  [Bun.which("python3"), "host.py"],
]) {
  test.skipIf(lacks(program))(`${example} registers a tool, streams a run and answers approvals`, async () => {
    const asks = calls(["ticket", { number: 7 }], ["write", { path: "a", content: "" }]);
    await using app = await startApp({
      script: ({ results }) => (results[0] ? { text: results[0].text, chunkChars: 5 } : asks),
    });
    const host = Bun.spawn([program, join(ROOT, "docs/examples", example), "What is ticket 7 about?"], {
      cwd: app.repo,
      env: { ...app.env, XAGENT },
    });
    expect([await host.stdout.text(), await host.exited]).toEqual([
      "Ticket 7: the login page is blank.\n[finished]\n",
      0,
    ]);
    expect(app.model.requests[1].results[1].text).toContain("denied");
  });
}

/** As GitHub makes them from a page's headings. */
const anchorsOf = (page: string) =>
  [...page.matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test("every link between pages leads somewhere, and the README lists every page", async () => {
  const pages = [...new Bun.Glob("docs/*.md").scanSync(ROOT)];
  const broken = [];
  for (const page of ["README.md", ...pages]) {
    const text = await Bun.file(join(ROOT, page)).text();
    for (const [, link] of text.matchAll(/\]\(((?!https?:)[^)\s]+)\)/g)) {
      const [file, anchor] = link.split("#");
      const target = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
      const leads = existsSync(target) && (!anchor || anchorsOf(await Bun.file(target).text()).includes(anchor));
      if (!leads) broken.push(`${page}: ${link}`);
    }
  }
  const readme = await Bun.file(join(ROOT, "README.md")).text();
  expect([broken, pages.filter((page) => !readme.includes(`(${page})`))]).toEqual([[], []]);
});
