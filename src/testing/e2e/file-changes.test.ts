import { expect, test } from "bun:test";
import { existsSync, readFileSync, readlinkSync, statSync } from "node:fs";
import { API_KEY, MODELS, startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { useTools } from "../use-tools.ts";

const edit = (path, old_string, new_string) => ["edit", { path, old_string, new_string }];
const write = (path, content) => ["write", { path, content }];
const read = (path) => ["read", { path }];
const patch = (...lines) => ["apply_patch", { patch: ["*** Begin Patch", ...lines, "*** End Patch"].join("\n") }];
const saying = (words) => ({ isError: true, text: expect.stringContaining(words) });
const DONE = { isError: false };

test("an edit keeps bytes, mode and symlinks, and reports its diff", async () => {
  await using app = await startApp({ files: { "run.sh": Buffer.from("\xef\xbb\xbf# caf\xe9\r\na\r\nb", "latin1") } });
  app.sh("chmod 750 run.sh; ln -s run.sh link");
  const [result] = await useTools(app, [edit("link", "a\nb", "a\n$&\nb")]);
  expect(readFileSync(`${app.repo}/run.sh`, "latin1")).toBe("\xef\xbb\xbf# caf\xe9\r\na\r\n$&\r\nb");
  expect(statSync(`${app.repo}/run.sh`).mode & 0o777).toBe(0o750);
  expect(readlinkSync(`${app.repo}/link`)).toBe("run.sh");
  expect(result.details.changes).toEqual([{ path: `${app.repo}/run.sh`, kind: "update" }]);
  expect(result.details.diff).toMatch(/--- a\/run\.sh\n\+\+\+ b\/run\.sh\n@@.*\n\+\$&\r\n/s);
});

test("a hard link follows inside the workspace, and never outside or into .git", async () => {
  await using app = await startApp({ files: { a: "old", "sub/x": "" } });
  app.sh("ln a sub/b; ln a ../outside; ln a .git/hooks/pre-commit");
  const [, first, second] = await useTools(app, [
    read("sub/b"),
    edit("a", "old", "new"),
    edit("sub/b", "new", "newer"),
  ]);
  expect(["a", "sub/b", "../outside", ".git/hooks/pre-commit"].map(app.read)).toEqual(["newer", "newer", "old", "old"]);
  expect(statSync(`${app.repo}/a`).ino).toBe(statSync(`${app.repo}/sub/b`).ino);
  expect(first.text).toContain("keeps the old content");
  expect(second).toMatchObject(DONE);
});

test("write creates folders, replaces an unread file exactly, and keeps the form of one that was read", async () => {
  await using app = await startApp({ files: { unread: "\uFEFFa\r\n", seen: "\uFEFFa\r\nb\r\n" } });
  app.sh("mkfifo pipe; ln -s made/later dangling");
  const results = await useTools(app, [
    write("deep/er/new", "x".repeat(30_000)),
    write("unread", "b\n"),
    read("seen"),
    write("seen", "a\nx\nb\n"),
    write("dangling", "through"),
    write("pipe", ""),
    write("deep", ""),
    write("folder/", ""),
    write("seen/x", ""),
  ]);
  expect(["unread", "seen", "made/later"].map(app.read)).toEqual(["b\n", "\uFEFFa\r\nx\r\nb\r\n", "through"]);
  expect(results[0].details).toMatchObject({
    changes: [{ kind: "add" }],
    diff: expect.stringContaining("characters cut"),
  });
  expect(results.slice(5)).toMatchObject(["named pipe", "is a folder", "names a folder", "not a folder"].map(saying));
});

test("writes beyond the workspace are refused, however they are spelled", async () => {
  await using app = await startApp({ api: "responses", files: { a: "a\n" } });
  app.sh("mkdir ../out; ln -s ../out folder; ln -s ../out/new dangling");
  const results = await useTools(app, [
    ...["../out/x", "folder/x", "dangling", "~/x", ".git/hooks/pre-commit"].map((path) => write(path, "x")),
    patch("*** Add File: b", "+b", "*** Update File: a", "*** Move to: folder/a"),
  ]);
  expect(results.map(({ refused }) => refused)).toEqual(Array(6).fill("outside_workspace"));
  expect(app.sh("ls -A ../out; ls")).toBe("a\ndangling\nfolder\n");
});

test("a link that is swapped in after the gate has decided is not followed", async () => {
  await using app = await startApp({ files: { "d/file": "inside", "../out/file": "outside" } });
  const uses = [
    write("d/new", "x"),
    edit("d/file", "side", "x"),
    read("d/file"),
    ["ls", { path: "d" }],
    ["grep", { path: "d", pattern: "side" }],
    ["find", { path: "d", pattern: "*" }],
  ];
  // The host's policy is asked after the path has been resolved, and before the tool runs.
  const swap = () => app.sh("mv d real; ln -s ../out d");
  const host = startHost(app, {
    callbacks: {
      "host.scope": () => ({ allow: true }),
      "host.authorize": () => ({ allow: swap() === "" }),
    },
  });
  app.model.play(({ messages }) => {
    app.sh("if [ -L d ]; then rm d; mv real d; fi");
    const use = uses[messages.filter(({ role }) => role === "assistant").length];
    return use ? call(...use) : say("Done.");
  });
  await host.call("host.register", { policy: true });
  await host.run({ permission: "auto" });
  const results = host.of("tool.completed");
  expect(results).toMatchObject(uses.map(() => saying("appeared during this call")));
  expect(app.sh("ls ../out; cat ../out/file")).toBe("file\noutside");
});

test("a change by someone else since the read is never overwritten, also in a later run", async () => {
  await using app = await startApp({ files: { a: "one\n", b: "one\n", touched: "one\n" } });
  const results = await useTools(app, [
    ...["a", "b", "touched"].map(read),
    () => app.sh("cp -p a ../time; echo two > a; touch -r ../time a; touch -t 200001010000 touched"),
    write("a", "mine"),
    edit("a", "two", "mine"),
    edit("touched", "one", "1"),
    edit("touched", "1", "2"),
    read("a"),
    edit("a", "two", "three"),
  ]);
  const stale = saying("has changed since you last read it");
  expect(results.slice(3)).toMatchObject([stale, stale, DONE, DONE, DONE, DONE]);

  app.write({ b: "theirs\n" });
  expect(await useTools(app, [write("b", "mine")], ["--auto", "--continue"])).toMatchObject([stale]);
  expect(["a", "b", "touched"].map(app.read)).toEqual(["three\n", "theirs\n", "2\n"]);
});

test("the model may edit what its own command changed, but not what someone else changed first", async () => {
  await using app = await startApp({ files: { a: "one\n", theirs: "one\n", later: "one\n", gone: "one\n" } });
  const results = await useTools(app, [
    ...["a", "theirs", "later", "gone"].map(read),
    () => app.sh("echo mine >> theirs"),
    ["bash", { command: "for file in a theirs later; do echo formatted >> $file; done; rm gone" }],
    () => app.sh("echo mine >> later"),
    edit("a", "one", "two"),
    edit("theirs", "one", "two"),
    edit("later", "one", "two"),
    write("a", "from memory"),
    write("gone", "anew"),
  ]);
  const stale = saying("has changed since you last read it");
  const unread = saying("changed while your command ran");
  expect(results.slice(4)).toMatchObject([DONE, DONE, stale, stale, unread, DONE]);

  const steps = [
    patch("*** Delete File: a"),
    patch("*** Update File: a", "*** Move to: b", "-two", "+three"),
    write("b", "from memory"),
    read("b"),
    write("b", "four"),
  ];
  const next = await useTools(app, steps, ["--auto", "--continue", "--model", MODELS.responses]);
  expect(next).toMatchObject([unread, DONE, unread, { text: "1\tthree\n2\tformatted" }, DONE]);
});

test("what a command that the person typed changes is someone else's change", async () => {
  await using app = await startApp({ files: { a: "one\n" } });
  await useTools(app, [read("a")]);
  const [{ sessionId }] = JSON.parse((await app.cli(["rpc", "sessions", "list"])).stdout).sessions;
  await app.cli(["rpc", "sessions", "shell", JSON.stringify({ sessionId, command: "echo mine >> a" })]);
  const results = await useTools(app, [edit("a", "one", "two")], ["--auto", "--continue"]);
  expect(results).toMatchObject([saying("has changed since you last read it")]);
});

test("the mask over the agent's own key is not written back in its place", async () => {
  await using app = await startApp({ files: { ".env": `KEY=${API_KEY}\nPORT=1\n` } });
  const results = await useTools(app, [
    read(".env"),
    write(".env", "KEY=[redacted]\nPORT=2\n"),
    edit(".env", "KEY=[redacted]\nPORT=1", "KEY=[redacted]\nPORT=2"),
    edit(".env", "PORT=1", "PORT=2"),
    write("notes", "[redacted]"),
  ]);
  expect(results.slice(1)).toMatchObject([saying("a credential"), saying("a credential"), DONE, DONE]);
  expect(app.read(".env")).toBe(`KEY=${API_KEY}\nPORT=2\n`);
});

test("a patch adds, updates, moves and deletes", async () => {
  await using app = await startApp({
    api: "responses",
    files: { a: "1\r\n2\r\n", tool: "x\n", gone: "\0", again: "old\n" },
  });
  app.sh("chmod 755 tool again; ln -s a link");
  const [result] = await useTools(app, [
    patch(
      ...["*** Add File: new/file", "+hi", "*** Update File: new/file", "-hi", "+hello"],
      ...["*** Update File: a", " 1", "-2", "+3"],
      ...["*** Update File: tool", "*** Move to: bin/tool", "-x", "+y"],
      ...["*** Delete File: gone", "*** Delete File: link", "*** Delete File: again", "*** Add File: again", "+new"],
    ),
  ]);
  expect(result.text).toBe(
    "Added new/file\nUpdated a\nMoved tool to bin/tool\nDeleted gone\nDeleted link\nUpdated again",
  );
  expect(result.details.changes.map(({ kind }) => kind)).toEqual([
    "add",
    "update",
    "move",
    "delete",
    "delete",
    "update",
  ]);
  expect(["new/file", "a", "bin/tool", "again"].map(app.read)).toEqual(["hello\n", "1\r\n3\r\n", "y\n", "new\n"]);
  expect(app.sh("ls -A; test -x bin/tool; test -x again")).toBe(".git\na\nagain\nbin\nnew\n");
});

test("a patch that fails anywhere changes nothing", async () => {
  await using app = await startApp({ api: "responses", files: { a: "1\n", b: "1\n", stale: "1\n" } });
  const after = (...lines) => patch("*** Update File: a", "-1", "+2", "*** Add File: d/new", "+x", ...lines);
  const [, ...results] = await useTools(app, [
    read("stale"),
    () => app.write({ stale: "1\n2\n" }),
    after("*** Update File: b", "-nothing", "+2"),
    after("*** Delete File: missing"),
    after("*** Delete File: stale"),
    after("*** Add File: b", "+x"),
    after("*** Update File: a", "*** Move to: b"),
    after("*** Add File: d", "+x"),
  ]);
  const causes = [
    "does not match",
    "does not exist",
    "has changed",
    "already exists",
    "already exists",
    "Nothing was changed",
  ];
  expect(results).toMatchObject(causes.map(saying));
  expect(app.sh("git status --short")).toBe(" M stale\n");
  expect(existsSync(`${app.repo}/d`)).toBe(false);
});

test("an approval shows the whole diff, and is asked again if the file changes anywhere", async () => {
  const filler = "line\n".repeat(50);
  const added = "added\n".repeat(5_000);
  await using app = await startApp({
    files: { a: `old\n${filler}` },
    script: [call(...edit("a", "old\n", added)), say("Done.")],
  });
  const host = startHost(app);
  const { runId } = await host.start({ attended: true });
  const first = await host.decision(0);
  expect(first.action.diff.match(/^\+added$/gm)).toHaveLength(5_000);

  app.write({ a: `old\n${filler}theirs\n` });
  await host.call("decisions.answer", { decisionId: first.decisionId, allow: true });
  const second = await host.decision(1);
  expect(app.read("a")).toStartWith("old");
  await host.call("decisions.answer", { decisionId: second.decisionId, allow: true });
  await host.call("runs.wait", { runId });
  expect(app.read("a")).toBe(`${added}${filler}theirs\n`);
});

test("an edit that misses tells nothing of a hidden file before a yes", async () => {
  await using app = await startApp({ script: [call(...edit("~/.ssh/config", "Host examples", "x")), say("Done.")] });
  app.write({ "../home/.ssh/config": "Host example-TOPSECRET\n" });
  const host = startHost(app);
  const { runId } = await host.start({ attended: true });
  await host.call("decisions.answer", { decisionId: (await host.decision()).decisionId, allow: false });
  await host.call("runs.wait", { runId });
  expect(app.model.requests[1].results[0].text).toContain("denied");
  expect(app.model.requests[1].raw).not.toContain("TOPSECRET");
});

/** "// 日本語", in Shift-JIS. */
const SHIFT_JIS = Buffer.from("// \x93\xfa\x96\x7b\x8c\xea\nold\n", "latin1");

test("no change leaves a file in two encodings, or turns its characters into U+FFFD", async () => {
  const files = { sjis: SHIFT_JIS, unread: SHIFT_JIS, jis: Buffer.from("\x1b$BF|K\\\x1b(B\nold\n") };
  await using app = await startApp({ files });
  const seen = SHIFT_JIS.toString();
  const [, ...results] = await useTools(app, [
    read("sjis"),
    edit("sjis", "old", "新"),
    edit("jis", "old", "新"),
    write("sjis", `${seen}新\n`),
    write("sjis", seen.replaceAll("\n", "\r\n")),
    write("unread", `${seen}more\n`),
  ]);
  const mixed = saying('is not UTF-8 (see line 1), so adding "新"');
  const lost = saying("would replace its characters");
  expect(results).toMatchObject([mixed, mixed, mixed, lost, lost]);

  await using patching = await startApp({ api: "responses", files });
  const patched = await useTools(patching, [
    patch("*** Add File: other", "+x", "*** Update File: sjis", "-old", "+新"),
    patch("*** Update File: sjis", "*** Move to: moved", "-old", "+新"),
  ]);
  expect(patched).toMatchObject([mixed, mixed]);
  expect([app, patching].map(({ sh }) => sh("git status --short"))).toEqual(["", ""]);
});

test("write names only what it really kept", async () => {
  await using app = await startApp({ files: { kept: SHIFT_JIS, converted: SHIFT_JIS, dos: "a\r\n" } });
  const results = await useTools(app, [
    ...["kept", "converted", "dos"].map(read),
    write("kept", SHIFT_JIS.toString().replace("old", "new")),
    write("converted", "// 日本語\n"),
    write("dos", "é\n"),
  ]);
  expect(results.slice(3).map(({ text }) => text)).toEqual([
    "Replaced kept (14 bytes). It keeps its encoding.",
    "Replaced converted (13 bytes).\nconverted was not UTF-8, and now is.",
    "Replaced dos (4 bytes). It keeps its line endings.",
  ]);
  expect(readFileSync(`${app.repo}/kept`, "latin1")).toBe(SHIFT_JIS.toString("latin1").replace("old", "new"));
  expect(app.read("converted")).toBe("// 日本語\n");
});

test("a dummy key is read and written as any word is, and a real key beside it stays masked", async () => {
  const letters = "qhzvkwmrtaxbdnpe";
  const source = `<input placeholder="unnecessary" /> not-needed ${API_KEY} ${letters}`;
  await using app = await startApp({
    files: { "form.html": source },
    env: {
      OPENAI_API_KEY: "placeholder",
      LAB_KEY: "unnecessary",
      OLLAMA_API_KEY: "not-needed",
      BRAVE_API_KEY: letters,
    },
  });
  const [seen] = await useTools(app, [read("form.html"), edit("form.html", "placeholder=", "title=")]);
  expect(seen.text).toBe('1\t<input placeholder="unnecessary" /> not-needed [redacted] [redacted]');
  expect(app.read("form.html")).toBe(source.replace("placeholder", "title"));
});

test("a call with an unknown argument does nothing, and is told the right one", async () => {
  await using app = await startApp({ files: { a: "x" } });
  const results = await useTools(app, [
    ["edit", { path: "a", old_string: "x", new_string: "y", replaceAll: true }],
    ["write", { file_path: "a", content: "y" }],
    ["bash", { command: "rm a", workdir: "elsewhere" }],
    ["checklist_write", { items: [{ text: "One", status: "done", priority: 1 }] }],
  ]);
  expect(results).toMatchObject(
    [
      "did you mean replace_all?",
      "(did you mean path?); it takes path, content",
      '"workdir"',
      '"priority" in items.0',
    ].map(saying),
  );
  expect(app.read("a")).toBe("x");
  expect(JSON.stringify(app.model.requests[0].tools)).not.toContain('"additionalProperties":false');
});
