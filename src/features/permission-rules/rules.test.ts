import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { realPath } from "../../lib/paths.ts";
import { fits, parseClaudeRules } from "./claude-rules.ts";
import { parseCodexRules } from "./codex-rules.ts";
import { commandsIn } from "./shell-text.ts";

const SEED = { seed: 22 };
const parse = (text) => parseClaudeRules([{ deny: [text].flat() }], { base: ["/base"], current: ["/repo"] });
const facts = (more) => ({ names: [], input: {}, reads: [], writes: [], ...more });
const running = (text) => facts({ names: ["Bash", "bash"], script: { text, commands: commandsIn(text) } });
const denies = (rule, call) => parse(rule).rules.some(({ matches }) => matches(call));

test.each([
  ["Bash(rm -rf *)", "rm  -rf build", true],
  ["Bash(rm -rf:*)", "cd a && X=1 /bin/rm '-rf' b 2>&1 | tail", true],
  ["Bash(rm *)", "rm", true],
  ["Bash(rm *)", "rmdir a", false],
  ["Bash(rm*)", "rmdir a", true],
  ["bash(rm *)", "sudo -u me timeout -s KILL 5 env A=b rm a", true],
  ["Bash(rm *)", "ls | xargs -n 1 rm", true],
  ["Bash(rm *)", "ls | xargs -0 grep rm", false],
  ["Bash(rm *)", "find . -name '*.o' -exec rm {} \\;", true],
  ["Bash(rm *)", "for f in *; do rm $f; done", true],
  ["Bash(rm *)", "case $1 in a) rm a;; esac", true],
  ["Bash(rm *)", "diff <(rm a) b", true],
  ["Bash(rm *)", "command -v rm", false],
  ["Bash(rm *)", "git commit -m 'a; rm b' # rm c", false],
  ["Bash(rm *)", "cat > a.sh <<'END'\nrm a\n$(rm b)\nEND\nls", false],
  ["Bash(rm *)", "git commit -m \"$(cat <<'END'\nIt's done (rm a)\nEND\n)\"", false],
  ["Bash(rm *)", "cat <<END\nit's $(rm b)\nEND", true],
  ["Bash(rm *)", "cat <<END\nit's\nEND\nrm a", true],
  ["Bash(rm *)", "bash <<'END'\nrm a\nEND", true],
  ["Bash(rm *)", "echo $((1 << 2))\nrm a", true],
  ["Bash(git push)", "git push > log", true],
  ["Bash(git push)", "git push origin", false],
  ["Bash(git * main)", "git push origin main", true],
  ["Bash(git * main)", "git status && echo main", false],
  ["Bash(curl * | sh)", "cd a && curl -s b | sh", true],
  ["Bash(curl * | sh)", "curl -s b | shasum", false],
  ["Bash(rm -rf *", "rm -rf a", true],
  ["Bash(*)", "ls", true],
  ["*", "ls", true],
  ["Read", "ls", false],
])("%p on the command %p", (rule, command, denied) => {
  expect(denies(rule, running(command))).toBe(denied);
});

test.each([
  ["Read(.env)", "/repo/app/.env", true],
  ["Read(./.env)", "/repo/.env", true],
  ["Read(*.pem)", "/repo/a/Key.Pem", true],
  ["Read(.env)", "/other/.env", false],
  ["Read(./.env.*)", "/repo/.env.local", true],
  ["Read(./.env.*)", "/repo/.envrc", false],
  ["Read(secrets/**)", "/repo/vendor/secrets/a/b", true],
  ["Read(secrets/)", "/repo/secrets/a", true],
  ["Read(src/keys/**)", "/repo/vendor/src/keys/a", false],
  ["Read(**/*.pem)", "/repo/a.pem", true],
  ["Read(/src/**)", "/base/src/a", true],
  ["Read(/src/**)", "/src/a", false],
  ["Read(//opt/none/**)", "/opt/none/a", true],
  ["Read(//**/.env)", "/other/.env", true],
  ["Read(~/.none/*.pdf)", realPath("~/.none/a.pdf"), true],
  ["Read(app/\\[id\\]/**)", "/repo/app/[id]/a", true],
  ["Read(key[0-9])", "/repo/key7", true],
  ["Read(key[0-9][0-9][0-9])", "/repo/key987", true],
  ["Read(app/[group]/[category]/[product]/**)", "/repo/app/[group]/[category]/[product]/a", true],
  ["Read(../other/**)", "/other/a", true],
  ["Read(../**)", "/repo/a", false],
  ["Edit(.env)", "/repo/.env", false],
])("%p on reading %p", (rule, path, denied) => {
  expect(denies(rule, facts({ reads: [path] }))).toBe(denied);
});

test.each([
  ["Read(.env)", { writes: ["/repo/.env"] }, true],
  ["Write(*.lock)", { writes: ["/repo/a/b.lock"] }, true],
  ["Edit", { names: ["Write", "write"] }, true],
  ["Write", { names: ["Edit", "edit"] }, false],
  ["WebFetch(domain:Example.com)", { host: "example.com." }, true],
  ["WebFetch(domain:example.com)", { host: "api.example.com" }, false],
  ["WebFetch(domain:*.example.com)", { host: "a.b.example.com" }, true],
  ["WebFetch(domain:*.example.com)", { host: "example.com" }, false],
  ["WebFetch(domain:example.*)", { host: "example.org" }, true],
  ["WebFetch(domain:example.*)", { host: "example.evil.com" }, false],
  ["WebFetch(domain:*)", { host: "example.com" }, true],
  ["WebFetch(https://example.com/a)", { host: "example.com" }, true],
  ["mcp__db", { names: ["mcp__db__drop"] }, true],
  ["mcp__d", { names: ["mcp__db__drop"] }, false],
  ["mcp__*", { names: ["mcp__db__drop"] }, true],
  ["mcp__db__drop(table:user*)", { names: ["mcp__db__drop"], input: { table: "users" } }, true],
  ["mcp__db__drop(table:user*)", { names: ["mcp__db__drop"], input: { table: "logs" } }, false],
  ["Agent(Explore)", { names: ["Task", "Agent"], input: { subagent_type: "explore" } }, true],
  ["Skill(deploy *)", { names: ["Skill"], input: { name: "deploy" } }, true],
  ["Skill(deploy)", { names: ["Skill"], input: { name: "kit:deploy" } }, true],
  ["Bash(run_in_background:true)", { names: ["Bash"], input: { run_in_background: true } }, true],
])("%p on %j", (rule, call, denied) => {
  expect(denies(rule, facts(call))).toBe(denied);
});

test("any entry gives a rule or a problem, and an allow list gives neither", () => {
  const tool = fc.constantFrom("Read", "Edit", "Bash", "WebFetch", "Skill", "mcp__a", "Reed");
  const specifier = fc.string({ unit: fc.constantFrom(..."ab*/.~![]{},\\?:() ") });
  const entry = fc.oneof(
    fc.tuple(tool, specifier).map(([name, text]) => `${name}(${text})`),
    fc.string(),
    fc.integer(),
  );
  const property = fc.property(entry, (text) => {
    const { rules, problems } = parse(text);
    // An exception changes only the rules before it.
    if (!/^Read\(!/.test(text)) expect(rules.length + problems.length).toBeGreaterThan(0);
    for (const glob of rules.flatMap(({ paths }) => paths?.globs ?? [])) expect(glob).toStartWith("/");
    for (const { matches } of rules)
      expect(matches({ ...running("a b"), reads: ["/repo/a"], host: "a.b" })).toBeBoolean();
    expect(parseClaudeRules([{ allow: [text] }], { base: [], current: [] })).toEqual({ rules: [], problems: [] });
  });
  fc.assert(property, { ...SEED, numRuns: 500 });
});

test("rules that would take long to match, or fill the memory, are refused", () => {
  expect(parse(`Read(${"*a".repeat(12)})`)).toEqual({ rules: [], problems: [expect.stringContaining("stars")] });
  expect(() => parse(Array(5_001).fill("Bash(a)"))).toThrow("over 5000");
  expect(() => parse(Array(50).fill("Read(a/[a-z][0-7])"))).toThrow("over 5000");
  const doubling = `a = "a"\n${"a = [a, a]\n".repeat(40)}network_rule(host = a)`;
  expect(parseCodexRules(doubling).problems).toEqual([expect.stringContaining("too large")]);
});

test("a wildcard matches as the regular expression would", () => {
  const text = (signs) => fc.string({ unit: fc.constantFrom(...signs), maxLength: 7 });
  const property = fc.property(text("ab*"), text("ab"), (pattern, subject) => {
    expect(fits(pattern, subject)).toBe(new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(subject));
  });
  fc.assert(property, { ...SEED, numRuns: 2_000 });
});

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

test("a command is found with its words, however it is quoted and whatever surrounds it", () => {
  const around = fc.constantFrom(
    (inner) => `ls && ${inner}`,
    (inner) => `${inner} | cat`,
    (inner) => `ls;\n${inner} # it's done\n:`,
    (inner) => `( ${inner} )`,
    (inner) => `echo "a $( ${inner} ) b"`,
    (inner) => `if true; then ${inner}; fi`,
    (inner) => `bash -lc ${quote(inner)}`,
    (inner) => `eval ${quote(inner)}`,
  );
  const property = fc.property(fc.array(fc.string()), fc.array(around, { maxLength: 4 }), (args, layers) => {
    const words = ["target", ...args];
    const text = layers.reduce((inner, wrap) => wrap(inner), words.map(quote).join(" "));
    expect(commandsIn(text)).toContainEqual(words);
    expect(commandsIn(`echo ${quote(text)}`)).toEqual([["echo", text]]);
  });
  fc.assert(property, { ...SEED, numRuns: 500 });
});

test("any text is read to its end, and one that is nested too deeply is refused", () => {
  const text = fc.string({ unit: fc.constantFrom(..."a '\"`$()<>&|;\\\n#"), maxLength: 15 });
  fc.assert(
    fc.property(text, (script) => commandsIn(script).every((words) => words.length > 0)),
    { ...SEED, numRuns: 2_000 },
  );
  for (const piece of ["$(", "eval ", "sudo ", "a <<b\n"])
    expect(() => commandsIn(piece.repeat(1_000))).toThrow("nested");
});

test("a Codex rule matches its prefix, however the file is laid out", () => {
  const word = fc.stringMatching(/^[a-z][a-z#"' ,\]-]{0,5}$/);
  const pattern = fc.array(fc.oneof(word, fc.array(word, { minLength: 1 })), { minLength: 1 });
  const gap = fc.constantFrom("", " ", "\r\n  ", " # it's a ) comment\n");
  const decision = fc.constantFrom("allow", "prompt", "forbidden");
  const property = fc.property(pattern, gap, decision, fc.boolean(), (words, _, decision, isNamed) => {
    const list = `[${_}${words.map((one) => `${JSON.stringify(one)},${_}`).join("")}]`;
    const call = `prefix_rule(${_}pattern = ${isNamed ? "WORDS + []" : list},${_}decision='${decision}'${_})`;
    const { rules, problems } = parseCodexRules(`"""Rules."""\nWORDS = ${list}\n${call}`);
    const command = words.map((one) => quote([one].flat().at(-1))).join(" ");
    const decisions = (text) => rules.flatMap((rule) => (rule.matches(running(text)) ? rule.decision : []));
    expect(problems).toEqual([]);
    expect(decisions(`${command} more`)).toEqual({ allow: [], prompt: ["ask"], forbidden: ["deny"] }[decision]);
    expect(decisions(`ECHO ${command}`)).toEqual([]);
  });
  fc.assert(property, { ...SEED, numRuns: 300 });
});

test("a damaged Codex file never lets its forbidden command through unasked", () => {
  const rule = 'prefix_rule(pattern = ["rm", ["-r", "-rf"]], decision = "forbidden")';
  const before = fc.string({ unit: fc.constantFrom(..."a\"'[](),=+#\n \\") });
  const property = fc.property(before, (junk) => {
    const { rules } = parseCodexRules(`${junk}\n\n${rule}`);
    expect(rules.some(({ matches }) => matches(running("rm -rf a")))).toBe(true);
  });
  fc.assert(property, { ...SEED, numRuns: 1_000 });
  expect(parseCodexRules(`\nfor a in b:\n  ${rule}`).problems).toEqual([expect.stringContaining("Line 2")]);
});
