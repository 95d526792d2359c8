/** The shim's parser and rules, under the address and undefined-behaviour sanitizers, against the same rules written here. */
import assert from "node:assert/strict";
import { join, posix } from "node:path";
import { regexOf } from "../../../lib/globs.ts";
import { diceFor, inflate, mutate } from "./mutate.ts";

const LINES_A_CASE = 1_000;
const ROOT = join(import.meta.dir, "../../../..");
export const SHIM_FOLDER = join(ROOT, "src/sandbox/shim");
export const SANITIZED = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

const SCOPES = ["read", "workspace", "outside"];
const NETWORKS = ["none", "loopback", "all"];
const SWITCHES = ["namespaces", "any-socket", "streams", "override-modes", "tty", "supervised", "supervises-reads"];
const RULES =
  "cwd write socket hide cover protect pin fresh tmp name parent guard repos pass watch skip program glob reveal closed proxy readonly".split(
    " ",
  );

const V6 = "0a001f9000000000";

/** A word a line. */
const EXAMPLES = [
  "scope workspace abi 6 namespaces true network all cwd /w write /w pin /w/a protect /w/.git hide /k -- w/.git/x k/y",
  "scope read abi 2 any-socket false streams true override-modes true socket /s cover /c fresh /f tmp /t -- tmp/a f",
  "name /h/x guard /w/h/_ repos /w pass /w/.git/objects watch /w skip d -- w/.GIT/a w/h w/a/d/b/../c w/.git/objects/1",
  `supervised true network loopback closed :3128 closed 127.0.0.53 -- ${["1f907f000001", "0c3800000000", "00507f000035", "00357f000001", "01bb0a000001"].map((to) => `0200${to}${"0".repeat(16)}`).join(" ")}`,
  `supervised true network loopback -- ${V6}${"0".repeat(31)}1 ${V6}${"0".repeat(20)}ffff7f000001 ${V6}fe80${"0".repeat(27)}1`,
  "readonly /w/ci/a readonly /w/**/*.s?ap readonly /w/d/**/e skip d -- w/ci/a/b w/ci/ab w/a/é.snap w/a/d/b.snap w/d/d/e",
  "scope outside -- -- scope",
].map((line) => line.replaceAll(" ", "\n"));

const WORDS = [
  "--\n",
  "true\n",
  "abi\n",
  "9",
  "%n%s",
  "write\n/x\n",
  "network\nall\n",
  "hide\n--\n",
  "/..",
  "/./",
  "/.git",
  "/d",
];

type Rule = { kind: string; path: string };

const bytesIn = Buffer.byteLength;
const lower = (text: string) => text.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
const isAtOrUnder = (path: string, folder: string) => `${path}/`.startsWith(`${folder}/`);
const namesBelow = (path: string, folder: string) => (path.startsWith(`${folder}/`) ? path.slice(folder.length) : "");

function judgePath(rules: Rule[], word: string) {
  const path = posix.resolve("/", word);
  const of = (...kinds: string[]) => rules.filter(({ kind }) => kinds.includes(kind));
  const folderOf = (rule: Rule) => (rule.kind === "tmp" ? "/tmp" : rule.path);
  const around = of("write", "fresh", "name", "tmp", "protect", "hide").filter(
    (rule) => folderOf(rule) === "/" || isAtOrUnder(path, folderOf(rule)),
  );
  const deciding =
    around.find(({ kind }) => kind === "hide") ??
    around.toSorted((a, b) => bytesIn(folderOf(a)) - bytesIn(folderOf(b))).at(-1);

  const passesGit = (names: string) => `${lower(names)}/`.includes("/.git/");
  const isGuarded =
    !of("pass").some((rule) => namesBelow(path, rule.path)) &&
    (of("guard").some(
      (rule) => isAtOrUnder(lower(path), lower(rule.path)) || isAtOrUnder(lower(rule.path), lower(path)),
    ) ||
      of("repos").some((rule) => passesGit(namesBelow(path, rule.path))));

  const [names] = of("watch")
    .flatMap((rule) => namesBelow(path, rule.path) || [])
    .sort((a, b) => a.length - b.length);
  const [skipped] = of("skip")
    .flatMap(({ path: name }) => (names?.includes(`/${name}/`) ? { at: names.indexOf(`/${name}/`), name } : []))
    .sort((a, b) => a.at - b.at);
  const unheard = skipped ? names?.slice(skipped.at + 1 + skipped.name.length) : "";
  const watched = !names || passesGit(names) ? 0 : bytesIn(path) - bytesIn(unheard ?? "");

  const isSkippedBy = (glob: string) =>
    glob.includes("/**/") && of("skip").some(({ path: name }) => !glob.includes(name) && path.includes(`/${name}/`));
  const isReadOnly = of("readonly").some(
    ({ path: glob }) => new RegExp(regexOf(glob), "u").test(path) && !isSkippedBy(glob),
  );
  return [bytesIn(path), deciding ? rules.indexOf(deciding) : -1, +isGuarded, watched, +isReadOnly];
}

function judgeAddress(rules: Rule[], network: number, word: string) {
  const bytes = Buffer.from(/^[\da-f]*/.exec(word)?.[0] ?? "", "hex");
  const family = bytes.length >= 16 && bytes.readUInt16LE(0);
  if (family !== 2 && (family !== 10 || bytes.length < 24)) return [];
  const [port, v6] = [bytes.readUInt16BE(2), family === 10 ? bytes.toString("hex", 8, 24) : ""];
  const v4 = family === 2 ? bytes.subarray(4, 8) : /^0{20}ffff/.test(v6) && bytes.subarray(20, 24);
  const host = v4 ? v4.join(".").replace(/^0\.0\.0\.0$/, "127.0.0.1") : /^0{31}[01]$/.test(v6) ? "[::1]" : "";
  const isClosed = rules.some(
    ({ kind, path }) => kind === "closed" && [host, `${host}:${port}`, `:${port}`].includes(path),
  );
  const isOpen = /^(127\.|\[)/.test(host) && port !== 53 && !isClosed;
  return [port, +(NETWORKS[network] === "all" || (NETWORKS[network] === "loopback" && isOpen))];
}

function expected(words: string[]): string {
  let [scope, abi, network, at] = [0, 0, 0, 0];
  const switches = SWITCHES.map(() => 0);
  const rules: Rule[] = [];
  for (; words[at] !== "--"; at += 2) {
    const [word = "", value] = [words[at], words[at + 1]];
    if (value === undefined) return "refused";
    if (word === "scope" && SCOPES.includes(value)) scope = SCOPES.indexOf(value);
    else if (word === "abi" && /^\d{1,4}$/.test(value)) abi = Number(value);
    else if (word === "network" && NETWORKS.includes(value)) network = NETWORKS.indexOf(value);
    else if (SWITCHES.includes(word) && /^(true|false)$/.test(value))
      switches[SWITCHES.indexOf(word)] = +(value === "true");
    else if (RULES.includes(word)) rules.push({ kind: word, path: value });
    else return "refused";
  }
  if (NETWORKS[network] === "loopback" && !switches[SWITCHES.indexOf("supervised")]) return "refused";
  return [
    [scope, abi, network, switches.join("")],
    rules.map(({ kind, path }) => `${RULES.indexOf(kind)}:${bytesIn(path)}`),
    words.slice(at + 1).map((word) => [...judgePath(rules, word), ...judgeAddress(rules, network, word)].join()),
  ]
    .flat()
    .join(" ");
}

export function compile(name: string, sources: string[], flags: string[]) {
  const outfile = join(ROOT, "dist", name);
  const { success, stderr } = Bun.spawnSync(["cc", "-std=gnu11", "-pthread", ...flags, "-o", outfile, ...sources]);
  assert(success, stderr.toString());
  return outfile;
}

let program: string | undefined;

export async function fuzzShim(seed: number) {
  const parts = ["arguments.c", "rules.c", "addresses.c"].map((name) => join(SHIM_FOLDER, name));
  program ??= compile("shim-parser", [join(import.meta.dir, "shim.c"), ...parts], SANITIZED);
  const dice = diceFor(seed);
  const lines = Array.from({ length: LINES_A_CASE }, (_, place) => {
    const text = mutate(dice, EXAMPLES, WORDS);
    return (place % 100 === 0 ? inflate(dice, text, WORDS, 2_000) : text).toWellFormed().split(/[\0\n]/);
  });
  const stdin = Buffer.from(lines.map((words) => ["shim", ...words, "\x01", ""].join("\0")).join(""));
  // A refusal ends the real shim, so what it had allocated is no leak.
  const parser = Bun.spawn([program], { stdin, stderr: "pipe", env: { ASAN_OPTIONS: "detect_leaks=0" } });
  const [stdout, stderr, exitCode] = await Promise.all([parser.stdout.text(), parser.stderr.text(), parser.exited]);
  assert.deepEqual([stderr, exitCode], ["", 0]);
  const readings = stdout.trimEnd().split("\n");
  for (const [at, words] of lines.entries()) assert.equal(readings[at], expected(words), words.join(" "));
  return readings.map((reading) => (reading === "refused" ? "refused" : "read"));
}
