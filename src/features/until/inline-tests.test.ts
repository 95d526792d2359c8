import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makeTempFolder } from "../../sandbox/platform/temp-folder.ts";
import { readInlineTests, withChangedTests } from "./inline-tests.ts";

/** Whether the file is listed once 44 has become 11. */
async function isListed(name, text, change = (old) => old.replace("44", "11")) {
  await using folder = makeTempFolder();
  const { signal } = new AbortController();
  writeFileSync(join(folder.path, name), text);
  const before = await readInlineTests(folder.path, new Map([name, "vite.config.ts"].map((it) => [it, ""])), signal);
  writeFileSync(join(folder.path, name), change(text));
  return (await withChangedTests(folder.path, before, signal)).length > 0;
}

const VITEST = "if (import.meta.vitest) { expect(a).toBe(44) }\n";

test.each([
  ["a.ts", `const glob = \`\n  src/*.ts\n\`;\n${VITEST}`],
  ["a.ts", `const marks = /[/*]/;\n${VITEST}`],
  ["a.ts", VITEST.replace("vitest", "vitest != null")],
  ["a.rs", "#[test_case(&[1, 2])]\nfn sums(a: &[u8]) { let b = 1; assert_eq!(b, 44); }\n"],
  ["a.rs", 'const A: &[u8] = br"C:\\";\n#[cfg(test)]\nmod tests { const B: u8 = 44; }\n'],
  ["a.rs", "/// ```text\r\n/// a\r\n/// ```\r\n/// ```\r\n/// assert_eq!(a(), 44);\r\n/// ```\r\n"],
  ["a.py", `"""\r\n>>> len("a '''b''' c")\r\n44\r\n"""\r\n`],
  ["a.py", '""">>> a()\n44"""\n'],
])("a changed test is found in %s: %j", async (name, text) => expect(await isListed(name, text)).toBe(true));

test("a doctest that is commented out is gone", async () =>
  expect(await isListed("a.py", '"""\n>>> a()\n44\n"""\n', (text) => text.replace(">>>", "# >>>"))).toBe(true));

test.each([
  ["a.py", 'line = input(">>> ")\nlimit = 44\n'],
  ["a.py", "# >>> settings\nlimit = 44\n"],
  ["a.rs", "/// ```text\n/// 44\n/// ```\nfn a() {}\n"],
])("other code is no test in %s: %j", async (name, text) => expect(await isListed(name, text)).toBe(false));
