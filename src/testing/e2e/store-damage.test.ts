import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { filler } from "../worker-model.ts";

const PAGE = 4096;
const wipe = (bytes, page) => bytes.fill(0xa5, (page - 1) * PAGE, page * PAGE);

/** Each spoils the file, given a table's pages, and says whether any session loses by it. */
const DAMAGES = {
  "its first page": (bytes) => [wipe(bytes, 1), false],
  "the page of sessions": (bytes, pagesOf) => [wipe(bytes, pagesOf("sessions")[0]), false],
  "an index": (bytes, pagesOf) => [wipe(bytes, pagesOf("events_by_run")[0]), false],
  "a page of entries": (bytes, pagesOf) => [wipe(bytes, pagesOf("entries")[4]), true],
  "its end": (bytes) => [bytes.subarray(0, -9.5 * PAGE), true],
};

test("a damaged store is found, left as it is, and salvaged beside it so that its sessions go on", async () => {
  await using app = await startApp({
    files: { "a.ts": filler(2_000) },
    script: ({ messages }) => (messages.length % 6 === 5 ? say("Done.") : call("read", { path: "a.ts" })),
  });
  for (const word of ["first", "second", "third", "fourth"]) await app.run([`Say ${word}`]);
  const path = join(app.xagentHome, "state/xagent.db");
  const intact = readFileSync(path);
  app.write({ "../intact.db": intact });
  using db = new Database(join(app.scratch, "intact.db"));
  const pagesOf = (name) =>
    db.query("SELECT pageno FROM dbstat WHERE name = ? AND pagetype = 'leaf'").values(name).flat();
  const json = async (...args) => JSON.parse((await app.cli([...args, "--json"])).stdout);

  for (const [what, damage] of Object.entries(DAMAGES)) {
    const [bytes, loses] = damage(Buffer.from(intact), pagesOf);
    // Processes that exit at the same moment can leave their write-ahead log, which SQLite would apply to these bytes.
    app.sh(`rm ${path}*`);
    writeFileSync(path, bytes);
    const { summary, status } = (await json("doctor")).checks.find(({ name }) => name === "store");
    expect([what, status, summary]).toEqual([what, "failed", expect.stringContaining("xagent doctor --salvage")]);
    const salvaged = await json("doctor", "--salvage");
    expect([what, salvaged.sessions, salvaged.shortenedSessions > 0, readFileSync(path).equals(bytes)]).toEqual([
      what,
      4,
      loses,
      true,
    ]);

    app.sh(`mv ${salvaged.path} ${path}`);
    const { sessions } = await json("sessions", "list");
    const answers = await Promise.all(
      sessions.map(({ sessionId }) => app.cli(["run", "--session", sessionId, "Again"])),
    );
    expect([what, answers.map(({ stdout, exitCode, stderr }) => (exitCode ? stderr : stdout))]).toEqual([
      what,
      Array(4).fill("Done.\n"),
    ]);
  }
});

test("the command that salvage prints moves the old store aside with its log, and keeps what was only in the log", async () => {
  await using app = await startApp({ script: [say("Done."), { hang: true }, say("Back.")] });
  await app.run(["First"]);
  const killed = app.spawn(["run", "Second"]);
  await eventually(() => app.model.requests.length === 2);
  killed.child.kill("SIGKILL");
  await killed.ended;

  const { stdout } = await app.cli(["doctor", "--salvage"]);
  app.sh(stdout.trim().split("\n").at(-1));
  expect(app.sh("ls ~/.xagent/state/damaged-*")).toContain("xagent.db-wal");
  expect((await app.cli(["run", "--continue", "Third"])).stdout).toBe("Back.\n");
  expect(app.model.requests[2].raw).toContain("Second");
});

test("a newer store is refused by name, and not touched", async () => {
  await using app = await startApp({ script: [say("Done.")] });
  await app.run(["Go."]);
  const path = join(app.xagentHome, "state/xagent.db");
  const db = new Database(path);
  db.run("PRAGMA user_version = 99");
  db.close();
  const before = readFileSync(path);
  for (const args of [
    ["run", "Go."],
    ["doctor", "--salvage"],
  ]) {
    const { stderr, exitCode } = await app.cli(args);
    expect([exitCode, stderr]).toEqual([
      1,
      expect.stringContaining(`${path} was written by a newer xagent (format 99`),
    ]);
  }
  expect(readFileSync(path).equals(before)).toBe(true);
});
