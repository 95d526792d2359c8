import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { configJsonSchema } from "../../app/cli/config-schema.ts";
import { FEATURES } from "../../app/features.ts";
import { schemaChecker } from "../../lib/json-schema.ts";
import { parseConfig } from "../../runtime/config.ts";
import { startApp } from "../app.ts";
import { examples, MANUAL, ROOT, SOURCE_PAGES } from "../manual.ts";
import { calls, say } from "../model-server/script.ts";
import { lacks, XAGENT } from "../process.ts";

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
  const broken = [];
  for (const { page, text } of [...MANUAL, ...SOURCE_PAGES]) {
    for (const [, link] of text.replace(/^```.*?^```/gms, "").matchAll(/\]\(((?!https?:)[^)\s]+)\)/g)) {
      const [file, anchor] = link.split("#");
      const target = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
      const leads = existsSync(target) && (!anchor || anchorsOf(await Bun.file(target).text()).includes(anchor));
      if (!leads) broken.push(`${page}: ${link}`);
    }
  }
  const [readme, ...pages] = MANUAL;
  const unlisted = pages.map(({ page }) => page).filter((page) => !readme.text.includes(`(${page})`));
  expect([broken, unlisted]).toEqual([[], []]);
});

/** An example may be a few keys without their braces, or several values with one on each line. */
function valuesIn(code) {
  if (code.startsWith('"')) return [Bun.JSONC.parse(`{${code}}`)];
  return code.split(/^(?=\{)/m).flatMap((part) => (/^\s*[{[]/.test(part) ? [Bun.JSONC.parse(part)] : []));
}

test("every JSON example parses, and xagent and editors accept those of config.json", () => {
  const schema = configJsonSchema();
  const configs = [];
  for (const { page, code } of examples("json", "jsonc")) {
    expect(() => valuesIn(code), `${page}: ${code}`).not.toThrow();
    for (const value of valuesIn(code)) {
      if (!(Object.keys(value)[0] in schema.properties)) continue;
      parseConfig(JSON.stringify(value), page, FEATURES);
      configs.push(value);
    }
  }
  expect(configs).not.toEqual([]);
  expect(configs.flatMap(schemaChecker(schema))).toEqual([]);
});

test("xagent understands every example of hooks and of MCP servers", async () => {
  await using app = await startApp();
  const values = examples("json", "jsonc").flatMap(({ code }) => valuesIn(code));
  for (const [key, file] of Object.entries({ hooks: ".xingular/hooks.json", mcpServers: ".mcp.json" })) {
    const declared = values.filter((value) => typeof value[key] === "object");
    expect(declared).not.toEqual([]);
    for (const value of declared) {
      app.write({ [file]: JSON.stringify(value) });
      const { items, problems } = JSON.parse((await app.cli(["rpc", "trust", "list", "{}"])).stdout);
      expect([items.some(({ path }) => path.endsWith(file)), problems]).toEqual([true, []]);
    }
  }
});

test("the manual's skill, command template and profile load, and its plugin gets the commands that it says", async () => {
  const example = (piece) => examples("markdown", "json").find(({ code }) => code.includes(piece)).code;
  await using app = await startApp({
    script: [say("Done.")],
    files: {
      ".xingular/skills/migration/SKILL.md": example("XAGENT_SKILL_DIR"),
      ".xingular/agents/reviewer.md": example("tools: read"),
      "kit/package.json": example("commandPrefix"),
      "kit/prompts/draft.md": example("argument-hint"),
    },
  });
  expect((await app.cli(["plugins", "add", "./kit"])).stdout).toContain("acme-release-kit");
  await app.cli(["run", '/rel: 12 "only the parser" $migration']);
  const request = JSON.stringify(app.model.requests[0]);
  for (const text of ["Fix issue 12.", "skills/migration/template.sql", "Reviews a change for bugs"])
    expect(request).toContain(text);
});
