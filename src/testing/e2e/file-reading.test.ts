import { expect, test } from "bun:test";
import { readdirSync, readFileSync, truncateSync } from "node:fs";
import { API_KEY, APIS, startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { png } from "../pictures.ts";
import { eventually } from "../process.ts";
import { useTools } from "../use-tools.ts";

const texts = (results) => results.map(({ text }) => text);
const isLinux = process.platform === "linux";

test("read takes relative, absolute and ~ paths, and gives notices for what is not text", async () => {
  await using app = await startApp({
    files: { "a.txt": "\uFEFFone\r\ntwo\r\nthree", bin: "\x7fELF\0", "fake.png": "text" },
  });
  app.write({ "../home/note": "home\n", wide: Buffer.from("\uFEFFhi", "utf16le") });
  app.sh("mkfifo pipe; ln -s loop loop");
  const paths = [
    `${app.repo}/a.txt`,
    "~/note",
    "fake.png",
    "bin",
    "wide",
    "pipe",
    "/dev/zero",
    ".",
    "gone",
    "loop",
    "a\0b",
  ];
  const [first, ...rest] = await useTools(app, [
    ["read", { path: "a.txt", offset: 2, limit: 1 }],
    ...paths.map((path) => ["read", { path }]),
  ]);
  expect(first).toEqual({
    text: "2\ttwo\n[5 bytes more. Go on with offset=3.]",
    isError: false,
    details: { path: `${app.repo}/a.txt` },
  });
  expect(texts(rest)).toEqual([
    "1\tone\n2\ttwo\n3\tthree",
    "1\thome",
    "1\ttext",
    ...["binary file (5 bytes)", "UTF-16", "named pipe", "device", "is a folder", "does not exist", "loops", "NUL"].map(
      (words) => expect.stringContaining(words),
    ),
  ]);
});

test.if(isLinux)("memory stays flat across a line of a gigabyte", async () => {
  await using app = await startApp();
  app.write({ huge: "x".repeat(100_000) });
  truncateSync(`${app.repo}/huge`, 2 ** 30);
  app.sh("printf '\\nlast\\n' >> huge");
  app.model.play([calls(["read", { path: "huge" }], ["read", { path: "huge", offset: 2 }]), { hang: true }]);
  const run = app.start(["Read it."]);
  const [start, end] = (await eventually(() => app.model.requests[1])).results;
  expect(start.text).toMatch(/^1\tx+\n\[Line 1 is cut\. Go on with offset=1 column=\d+/);
  expect(end.text).toBe("2\tlast");
  const peakKb = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${run.child.pid}/status`, "utf8"))[1]);
  expect(peakKb).toBeLessThan(200_000);
});

test.each(APIS)("an image reaches the model over %s, and a broken one does not", async (api) => {
  await using app = await startApp({
    api,
    files: { "shot.txt": png(3000, 30), "cut.png": png(90, 90, { noise: true }).subarray(0, 900) },
  });
  const results = await useTools(app, [
    ["read", { path: "shot.txt" }],
    ["read", { path: "cut.png" }],
  ]);
  expect(texts(results)).toEqual(["[3000x30 PNG image, shrunk to 2000x20]", expect.stringContaining("cut short")]);
  expect(app.model.requests.at(-1).messages.flatMap(({ images }) => images)).toMatchObject([
    { mediaType: "image/png" },
  ]);
});

test("ls, find and grep show a project as git sees it", async () => {
  await using app = await startApp({
    files: {
      ".gitignore": "out/\n*.log\n",
      ".github/ci.yml": "needle\n",
      "src/a.ts": "before\r\nconst Needle = f(1);\r\nafter\r\n",
      "src/-b.ts": "--flag needle\n",
      "src/blob": "\0needle",
      "src/x.log": "needle\n",
      "out/c.ts": "needle\n",
    },
  });
  app.sh("ln -s src/a.ts link");
  const cases = [
    ["ls", {}, ".git/\n.github/\n.gitignore\nlink -> src/a.ts\nout/\nsrc/"],
    ["ls", { path: "link" }, expect.stringContaining("is not a folder")],
    ["find", { pattern: "*.ts" }, "src/-b.ts\nsrc/a.ts"],
    ["find", { pattern: "**/*" }, ".github/ci.yml\n.gitignore\nsrc/-b.ts\nsrc/a.ts\nsrc/blob"],
    ["find", { pattern: "src/a.*", path: "src" }, "src/a.ts"],
    ["find", { pattern: "c.{ts,js}", include_ignored: true }, "out/c.ts"],
    ["find", { pattern: "--version" }, "No file matches. Symlinks and files that git ignores were skipped."],
    ["grep", { pattern: "needle" }, ".github/ci.yml:1:needle\nsrc/-b.ts:1:--flag needle"],
    ["grep", { pattern: "--flag", path: "src/-b.ts" }, "src/-b.ts:1:--flag needle"],
    [
      "grep",
      { pattern: "f(1)", literal: true, context: 1 },
      "src/a.ts-1-before\nsrc/a.ts:2:const Needle = f(1);\nsrc/a.ts-3-after",
    ],
    ["grep", { pattern: "needle", ignore_case: true, glob: "*.ts", files_only: true }, "src/-b.ts\nsrc/a.ts"],
    ["grep", { pattern: "needle", glob: "!*.ts" }, ".github/ci.yml:1:needle"],
    ["grep", { pattern: "(?<=aft)er$" }, "src/a.ts:3:after"],
    ["grep", { pattern: "needle", path: "out" }, "out/c.ts:1:needle"],
    ["grep", { pattern: "before\\nconst" }, expect.stringContaining("cannot span lines")],
    ["grep", { pattern: "f(" }, expect.stringContaining("unclosed group")],
    ["grep", { pattern: "x", path: "gone" }, expect.stringContaining("does not exist")],
  ];
  const results = await useTools(
    app,
    cases.map(([name, args]) => [name, args]),
  );
  expect(texts(results)).toEqual(cases.map(([, , expected]) => expected));
});

test.if(isLinux)("an odd file name is quoted, or said to be left out", async () => {
  await using app = await startApp({ files: { "two\nlines": "x" } });
  app.sh("echo x > \"$(printf 'caf\\351')\"");
  const [found] = await useTools(app, [["grep", { pattern: "x" }]]);
  expect(found.text).toBe('"two\\nlines":1:x\n[Files whose names are not UTF-8 were left out.]');
});

test("in a small window every result is cut to fit, and says how to go on", async () => {
  const many = Object.fromEntries(Array.from({ length: 2100 }, (_, index) => [`many/file-${index}.txt`, "needle\n"]));
  const files = { ...many, "min.js": `${"é".repeat(50_000)}target${"y".repeat(50_000)}` };
  await using app = await startApp({ files, git: false });
  const uses = [
    ["ls", { path: "many" }],
    ["find", { pattern: "*.txt" }],
    ["grep", { pattern: "needle" }],
    ["grep", { pattern: "target" }],
  ];
  app.configure({ models: { "anthropic/claude-sonnet-5-5": { contextWindow: 16_000 } } });
  app.model.play([calls(...uses), say("Done.")]);
  const [ls, find, grep, long] = texts((await app.run(["Look."])).outcomes);
  for (const text of [ls, find, grep, long]) expect(text.length).toBeLessThan(3_200);
  expect(ls).toEndWith(`Go on with offset=${ls.split("\n").length}, or use find.]`);
  expect(find).toEndWith("stopped at 2000 files. Narrow the pattern or the path.]");
  expect(grep).toEndWith("Narrow the pattern, path or glob, or set files_only.]");
  expect(long).toMatch(/^min\.js:1:\[long line, from column 99903\] é{49}targety+$/);
});

test("nothing leads a read or a search into a hidden path", async () => {
  await using app = await startApp({ config: { sandbox: { hide: ["~/.ssh", "~/we[i]rd *"] } } });
  const secret = "TOPSECRET";
  const hidden = [".ssh/id", "we[i]rd */key", ".xagent/state/token"];
  app.write({
    ...Object.fromEntries(hidden.map((name) => [`../home/${name}`, `${secret}\n`])),
    "../home/.ignore": "!.ssh\n!.ssh/**\n!.xagent/state\n",
    "../home/open": "TOPICAL\n",
    "../rgrc": "--follow\n",
  });
  app.sh("ln -s ~/.ssh keys; ln -s ~/.ssh/id key");
  app.env.RIPGREP_CONFIG_PATH = `${app.scratch}/rgrc`;
  const refused = [
    ["read", { path: "~/.ssh/id" }],
    ["read", { path: "key" }],
    ["ls", { path: "keys" }],
    ["grep", { pattern: "TOP", path: "keys" }],
    ["find", { pattern: "*", path: "~/.xagent/state" }],
    ...(isLinux ? ["/proc/self/cwd/key", `/proc/self/root${app.home}/.ssh/id`].map((path) => ["read", { path }]) : []),
  ];
  const [here, everywhere, names, listed, ...rest] = await useTools(app, [
    ["grep", { pattern: "TOP" }],
    ["grep", { pattern: "TOP", path: app.scratch, glob: "**", include_ignored: true }],
    ["find", { pattern: "{id,key,token,open}", path: "~" }],
    ["ls", { path: "~" }],
    ...refused,
  ]);
  expect(here.text).toStartWith("No matches");
  expect(texts([everywhere, names])).toEqual([`${app.home}/open:1:TOPICAL`, `${app.home}/open`]);
  expect(listed.text).toBe(".gitconfig\n.ignore\n.xagent/\nopen");
  expect(rest.map(({ refused }) => refused)).toEqual(refused.map(() => "outside_workspace"));

  const allowed = await useTools(
    app,
    [
      ["read", { path: "key" }],
      ["ls", { path: "keys" }],
      ["read", { path: "~/.xagent/state/token" }],
      ["grep", { pattern: secret, path: "~" }],
    ],
    ["--full-permission"],
  );
  expect(allowed).toMatchObject([
    { text: `1\t${secret}` },
    { text: "id" },
    { refused: "outside_workspace" },
    { text: expect.stringContaining("No matches") },
  ]);
});

test("a folder swapped for a link in the middle of a search shows nothing hidden", async () => {
  await using app = await startApp({ files: { "../real/id": "TOPICAL\n" } });
  app.write({ "../home/.ssh/id": "TOPSECRET\n", "../home/.ssh/hidden-name": "TOPSECRET\n" });
  app.sh("ln -s ~/.ssh ../link");
  const swap = `const { renameSync: move } = require("fs");
    for (;;) for (const name of ["real", "link"]) { move(name, "repo/d"); Bun.sleepSync(1); move("repo/d", name); }`;
  await using _swapper = Bun.spawn([process.execPath, "-e", swap], { cwd: app.scratch });
  const round = [
    ["grep", { pattern: "TOP", path: "d" }],
    ["find", { pattern: "*", path: "d" }],
    ["ls", { path: "d" }],
  ];
  // The race is met when the gate has seen the real folder, and the tool then finds something else in its place.
  const met = new Set();
  for (let runs = 0; runs < 20 && met.size < round.length; runs++) {
    app.model.play([calls(...Array(50).fill(round).flat()), say("Done.")]);
    const { of } = await app.run(["Look."]);
    expect(app.model.requests.at(-1).raw).not.toMatch(/TOPSECRET|hidden-name/);
    for (const { tool, text } of of("tool.completed")) if (/symlink/.test(text)) met.add(tool);
  }
  expect([...met].sort()).toEqual(["find", "grep", "ls"]);
});

test.if(isLinux)("the agent's environment and memory cannot be read through /proc", async () => {
  await using app = await startApp({ env: { PRIVATE: "only-in-the-environment" } });
  app.sh("ln -s /proc/self/environ env");
  const paths = ["/proc/self/environ", "/proc/thread-self/environ", "/proc/self/mem", "env"];
  const [version, ...results] = await useTools(
    app,
    [
      ["read", { path: "/proc/version" }],
      ...paths.flatMap((path) => [
        ["read", { path }],
        ["grep", { path, pattern: "PRIVATE" }],
      ]),
      ["grep", { path: "/proc/self", pattern: "PRIVATE", files_only: true }],
      ["edit", { path: "env", old_string: "PRIVATE=x", new_string: "y" }],
    ],
    ["--full-permission"],
  );
  expect(version.text).toStartWith("1\tLinux");
  for (const { text } of results) expect(text).toMatch(/is hidden|not searched/);
  expect(app.model.requests.at(-1).raw).not.toMatch(new RegExp(`only-in-the-environment|${API_KEY}`));
});

test.if(isLinux).each(["SIGKILL", "SIGINT"])("a search that is stuck ends with xagent on %s", async (signal) => {
  await using app = await startApp({ script: [call("grep", { pattern: "x" })] });
  // ripgrep waits for ever to open this.
  app.sh("mkfifo .ignore");
  const commandOf = (pid) =>
    Bun.file(`/proc/${pid}/cmdline`)
      .text()
      .catch(() => "");
  const searches = async () => {
    const commands = await Promise.all(readdirSync("/proc").map(commandOf));
    return commands.filter((command) => command.includes(`${app.xagentHome}/state/bin/rg-`));
  };
  const run = app.start(["Search."]);
  await eventually(async () => (await searches()).some((command) => command.startsWith(app.xagentHome)));
  run.child.kill(signal);
  await eventually(async () => (await searches()).length === 0);
  expect((await run.finished()).exitCode).toBe(signal === "SIGINT" ? 130 : 137);
});

test("the file tools stay small in a request, with one edit tool for each model", async () => {
  const sizes = new Map();
  for (const [api, editor] of [
    ["anthropic", "edit"],
    ["responses", "apply_patch"],
  ]) {
    await using app = await startApp({ api });
    await useTools(app, []);
    const tools = app.model.requests[0].tools.slice(0, 6);
    expect(tools.map(({ name }) => name)).toEqual(["read", "ls", "grep", "find", "write", editor]);
    for (const tool of tools) sizes.set(tool.name, JSON.stringify(tool).length);
  }
  expect([...sizes.values()].reduce((sum, size) => sum + size)).toBeLessThan(3_400);
});
