import { expect, test } from "bun:test";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { readTree } from "../read-tree.ts";
import { startHost } from "../rpc-host.ts";
import { LEVELS } from "../shell.ts";

const LARGE_BYTES = 100;

// `@n` stands for a path that exists, and `@@` for one that the run has just changed, so that operations meet.
// `#` stands for content that no other file has had. Git
// ignores the name i, and `s` starts as a hard link to a file outside.
const name = fc.constantFrom("a", "b", "c", "i");
const existing = fc.nat(39).map((n) => (n < 30 ? `@${n}` : "@@"));
const near = fc.oneof(
  name,
  existing,
  existing,
  fc.tuple(existing, name).map((names) => names.join("/")),
);
const print = fc.constantFrom("echo #", "echo #", `printf %0${LARGE_BYTES + 1}d #`);
const operation = fc.oneof(
  { weight: 3, arbitrary: fc.tuple(near, print).map(([to, print]) => `mkdir -p ${dirname(to)}; ${print} >${to}`) },
  existing.map((to) => `echo # >>${to}`),
  fc.tuple(near, print).map(([to, print]) => `${print} >.new; mv -T .new ${to} || rm .new`),
  near.map((to) => `mkdir -p ${to}`),
  { weight: 2, arbitrary: existing.map((to) => `rm -rf ${to}`) },
  { weight: 2, arbitrary: fc.tuple(existing, near).map(([from, to]) => `mv ${from} ${to}`) },
  fc.tuple(existing, near).map(([from, to]) => `cp -PR ${from} ${to}`),
  fc.tuple(near, fc.constantFrom("700", "755", "555")).map(([to, mode]) => `chmod ${mode} ${to}`),
  fc.tuple(name, near).map(([target, to]) => `ln -sfn ${target} ${to}`),
  fc.tuple(existing, near).map(([from, to]) => `ln ${from} ${to}`),
);
const move = fc.record({ byRun: operation, byPerson: fc.option(operation, { freq: 2, nil: undefined }) });
const step = fc.oneof(
  { weight: 4, arbitrary: fc.array(move, { minLength: 1, maxLength: 4 }) },
  near.map((path) => ({ path })),
);

const isFolder = (state) => state?.startsWith("folder");
const contentOf = (state) => /^file \d+ (.+)/s.exec(state ?? "")?.[1];
const contentsOf = (tree) => new Set(Object.values(tree).map(contentOf));

/** What the run did to each path, from looking at the whole tree around each of its operations. */
class Witness {
  /** What the run left there, and what it had found since anyone else's last change. */
  changes = new Map();
  /** Content that the person made, and has not thrown away. */
  theirs = new Set();
  #made = 0;
  #latest;

  constructor(cwd) {
    this.cwd = cwd;
  }

  look() {
    return Object.fromEntries(Object.entries(readTree(this.cwd)).filter(([path]) => !/^(busy|\.gitignore)/.test(path)));
  }

  fillIn(text) {
    const paths = Object.keys(this.look()).sort();
    // A read-only folder stops an ordinary user's undo as it would their own `rm`.
    const allowed = process.getuid() === 0 ? text : text.replaceAll("555", "750");
    return allowed
      .replace(/@(\d+|@)/g, (_, n) => (n === "@" ? this.#latest : paths[n % paths.length]) ?? "a")
      .replace("#", () => 1_000 + this.#made++);
  }

  /** Gives the function to call after the operation. */
  before(who) {
    const before = this.look();
    return () => {
      const after = this.look();
      for (const path of Object.keys({ ...before, ...after }).filter((path) => before[path] !== after[path])) {
        const earlier = this.changes.get(path);
        const found = earlier && earlier.left === before[path] ? earlier.found : before[path];
        if (who === "run") this.#latest = path;
        if (who === "run") this.changes.set(path, { found, left: after[path] });
        else if (!contentsOf(before).has(contentOf(after[path]))) this.theirs.add(contentOf(after[path]));
        const copies = (tree) =>
          Object.values(tree).filter((state) => contentOf(state) === contentOf(before[path])).length;
        if (who === "person" && copies(after) < copies(before)) this.theirs.delete(contentOf(before[path]));
      }
    };
  }

  /** The tree after an undo that leaves those paths alone. */
  undone(end, spared) {
    const tree = { ...end };
    const due = [...this.changes].filter(([path, { left }]) => end[path] === left && !spared.includes(path));
    due.sort(([a], [b]) => a.length - b.length);
    for (const [path, { found }] of due.toReversed()) {
      const holdsOthers = Object.keys(tree).some((other) => dirname(other) === path && tree[other]);
      if (isFolder(found) || !isFolder(end[path]) || !holdsOthers) tree[path] = found;
    }
    for (const [path] of due) if (path.includes("/") && !isFolder(tree[dirname(path)])) tree[path] = undefined;
    return tree;
  }
}

const until = (isSo) => eventually(isSo, 1);

test.skipIf(LEVELS.length === 0)(
  "while a person works too, undo restores exactly the run's changes, and no content is lost",
  async () => {
    await using app = await startApp({ git: false });
    const turns = join(app.scratch, "turns");
    mkdirSync(turns);
    app.configure({ undo: { maxFileMegabytes: LARGE_BYTES / 1e6 }, sandbox: { writable: [turns] } });
    const host = startHost(app);
    const seen = {
      cases: 0,
      operations: 0,
      restored: 0,
      largeRestored: 0,
      changed_since: 0,
      only_copy: 0,
      too_large: 0,
    };

    const property = fc.asyncProperty(
      fc.array(operation, { maxLength: 2 }),
      fc.array(step, { minLength: 1, maxLength: 3 }),
      async (start, steps) => {
        const cwd = join(app.repo, `${++seen.cases}`, "work");
        mkdirSync(cwd, { recursive: true });
        const witness = new Witness(cwd);
        function byPerson(command) {
          const done = witness.before("person");
          app.sh(`cd ${cwd}; set +e; ${witness.fillIn(command)}; true`);
          done();
        }
        byPerson(
          `mkdir -p a/b busy; echo i >.gitignore; echo 1 >i; echo 2 >a/a; ln a/a b; echo 3 >s; printf %0200d 4 >a/b/c`,
        );
        for (const command of start) byPerson(command);
        app.sh(`cd ${cwd}; [ -f s ] && [ ! -h s ] && [ $(stat -c %h s) = 1 ] && ln s ../store || touch ../store`);

        /** One command makes all the moves. After each it waits, still running, while the person makes theirs. */
        async function playAlong(moves, ids) {
          for (const [at, { byRun, byPerson: theirs }] of moves.entries()) {
            const [done, store] = [witness.before("run"), app.read(`${cwd}/../store`)];
            app.write({ [`${turns}/${ids[at]}.sh`]: witness.fillIn(byRun), [`${turns}/${ids[at]}.go`]: "" });
            await until(() => existsSync(`${turns}/${ids[at]}.done`));
            done();
            expect(app.read(`${cwd}/../store`)).toBe(store);
            if (theirs) byPerson(theirs);
          }
          app.write({ [`${turns}/${ids[0]}.end`]: "" });
        }
        const rest = [...steps];
        let finishStep = () => {};
        app.model.play(async () => {
          await finishStep();
          const next = rest.shift();
          if (!next) return say("Done.");
          if (!Array.isArray(next)) {
            finishStep = witness.before("run");
            return call("write", { path: witness.fillIn(next.path), content: witness.fillIn("#") });
          }
          const ids = next.map(() => seen.operations++);
          const playing = playAlong(next, ids);
          finishStep = () => playing;
          const wait = (file) => `until [ -e ${turns}/${file} ]; do sleep 0.002; done`;
          // The empty append waits for the supervisor, so the person never saves in the very same millisecond.
          const each = `${wait("$n.go")}; . ${turns}/$n.sh; : >>.gitignore; : >${turns}/$n.done`;
          return call("bash", { command: `for n in ${ids.join(" ")}; do ${each}; done; ${wait(`${ids[0]}.end`)}` });
        });
        // All the while, the person also saves files that the run never touches.
        let saves = 0;
        const saving = setInterval(() => writeFileSync(join(cwd, "busy", `${++saves % 5}`), `${saves}`), 2);
        const { runId, terminalCode } = await host
          .run({ cwd, permission: "auto" })
          .finally(() => clearInterval(saving));
        expect(terminalCode).toBe("finished");

        const [end, busy] = [witness.look(), readTree(join(cwd, "busy"))];
        const preview = await host.call("runs.undo", { runId, dryRun: true });
        expect(witness.look()).toEqual(end);
        const undone = await host.call("runs.undo", { runId });
        expect(undone).toEqual({ ...preview, dryRun: false });

        const left = (...reasons) =>
          undone.leftAlone.flatMap(({ reason, subject }) => (reasons.includes(reason) ? subject : []));
        const now = witness.look();
        expect(now).toEqual(witness.undone(end, left("only_copy", "too_large")));
        expect([readTree(join(cwd, "busy")), undone.uncertain]).toEqual([busy, []]);
        const stillChanged = [...witness.changes].filter(
          ([path, { found, left }]) => found !== left && now[path] !== found,
        );
        const isLarge = (path) => contentOf(witness.changes.get(path).found)?.length > LARGE_BYTES;
        // A large file is never read, so an equal copy that the person has put in its place counts as a change.
        const isEqualCopy = (path) => isLarge(path) && end[path] === witness.changes.get(path).found;
        const listed = undone.leftAlone.map(({ subject }) => subject).filter((path) => !isEqualCopy(path));
        expect(listed.sort()).toEqual(stillChanged.map(([path]) => path).sort());
        expect(undone.complete).toBe(undone.leftAlone.length === 0);

        // Nothing of the person's goes, and a file is spared only for the sake of something that did not come back.
        const [had, has] = [contentsOf(end), contentsOf(now)];
        expect([...witness.theirs].filter((content) => content && had.has(content) && !has.has(content))).toEqual([]);
        expect(left("too_large").filter((path) => !isLarge(path))).toEqual([]);
        const hasCause =
          undone.leftAlone.length > left("only_copy").length ||
          undone.notCovered.some(({ reason }) => reason === "shared");
        if (left("only_copy").length > 0) expect(hasCause).toBe(true);

        if (undone.restored.length > 0) await host.call("runs.redo", { runId });
        expect(witness.look()).toEqual(end);
        seen.restored += undone.restored.length;
        seen.largeRestored += undone.restored.filter((path) => witness.changes.has(path) && isLarge(path)).length;
        for (const { reason } of undone.leftAlone) seen[reason]++;
      },
    );
    await fc.assert(property, { seed: Number(process.env.SEED ?? 9), numRuns: Number(process.env.RUNS ?? 40) });
    const kinds = ["restored", "largeRestored", "changed_since", "only_copy", "too_large"];
    expect(kinds.filter((kind) => seen[kind] === 0)).toEqual([]);
  },
);
