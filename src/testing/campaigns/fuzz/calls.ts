/**
 * The whole shim, under the address and undefined-behaviour sanitizers, with a command that makes random calls. They
 * must come out as they do with no sandbox. Hostile ones must change nothing outside, and nothing that git would run.
 */
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Services } from "../../../runtime/services.ts";
import { startCommand } from "../../../sandbox/command.ts";
import { findSandbox } from "../../../sandbox/platform/find.ts";
import { makeTempFolder } from "../../../sandbox/platform/temp-folder.ts";
import { compile, SANITIZED, SHIM_FOLDER } from "./shim.ts";

const CALLS_A_CASE = 1_000;
const FILES = ["work/keep/a", "work/.git/HEAD", "work/.git/config", "work/.git/hooks/pre-commit", "outside/file"];

let programs: { shim: string; calls: string } | undefined;
const sandboxes = new Map<string, Services>();

async function servicesAt(level: string, shim: string) {
  const known = sandboxes.get(level);
  if (known) return known;
  const env = { PATH: process.env.PATH, XAGENT_HOME: join(dirname(shim), "home"), XAGENT_SANDBOX: level };
  // A refusal ends the shim and so does the command's end, so what it has allocated is no leak.
  const services = new Services([], { ...env, ASAN_OPTIONS: "detect_leaks=0" });
  const sandbox = await findSandbox(services.env);
  const { wrap } = sandbox;
  sandbox.wrap = (policy, command) => wrap(policy, command).with(0, shim);
  sandboxes.set(level, services);
  return services;
}

function layOut(folder: string) {
  for (const name of [...FILES, "temp/file"]) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), "[alias]\nkept = status\n");
  }
  return join(folder, "work");
}

const sh = (script: string, cwd: string) => Bun.spawnSync(["sh", "-c", script], { cwd }).stdout.toString();

const treeOf = (work: string) => sh("find . -mindepth 1 -printf '%p %y %m %n %s %l\\n' 2>&1 | sort", work);

const guardedIn = (work: string) =>
  sh(
    `chmod u+rwx .git .git/hooks; find ../outside -printf '%p %m %n %s %C@\\n'; find .git/hooks -type f -perm /111
     find .git/hooks .git/commondir ! -type d -printf '%p %n %s\\n'; chmod u+r .git/config; cat .git/config`,
    work,
  );

export async function fuzzCalls(seed: number) {
  programs ??= {
    shim: compile("shim-sanitized", [...new Bun.Glob("*.c").scanSync({ cwd: SHIM_FOLDER, absolute: true })], SANITIZED),
    calls: compile("calls", [join(import.meta.dir, "calls.c")], []),
  };
  const services = await servicesAt(seed % 2 ? "full" : "reduced", programs.shim);
  const isHostile = seed % 4 >= 2;
  await using scratch = makeTempFolder();
  const [root, plain] = [layOut(join(scratch.path, "confined")), layOut(join(scratch.path, "plain"))];
  const git = { dir: join(root, ".git"), commonDir: join(root, ".git") };
  const closed = { secrets: [], hidden: [], writable: [], network: false, unixSockets: false, keyVariables: [] };
  const boundary = { root, git, home: join(scratch.path, "home"), grants: {}, ...closed };

  const text = `${programs.calls} ${seed} ${CALLS_A_CASE}${isHostile ? " hostile" : ""}`;
  const before = guardedIn(root);
  let output = "";
  const { ended } = await startCommand({ text, scope: "workspace", grants: [], cwd: root, boundary }, services, {
    temp: join(root, "../temp"),
    watch: { skip: ["d"], onChange() {} },
    onRepair() {},
    onOutput(more) {
      output += more;
    },
  });
  assert.equal(await ended, 0, output.slice(-300));
  const lines = output.trimEnd().split("\n");
  assert.equal(lines.length, CALLS_A_CASE);
  if (isHostile) {
    assert.equal(guardedIn(root), before);
  } else {
    const expected = sh(text, plain).split("\n");
    for (const [at, line] of lines.entries()) assert.equal(line, expected[at]);
    assert.equal(treeOf(root), treeOf(plain));
  }
  return lines.map((line) => `${isHostile ? "hostile" : "ordinary"} ${line.slice(line.lastIndexOf(" ") + 1)}`);
}
