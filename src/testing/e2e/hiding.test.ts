import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { coversAny, spellOut } from "../../lib/globs.ts";
import { startApp } from "../app.ts";
import { call } from "../model-server/script.ts";
import { LEVELS, OLD_KERNELS, ORDINARY_USER, startShell, UNSUPERVISED } from "../shell.ts";

const MARK = "hidden-content";
const marked = (names) => Object.fromEntries(names.map((name) => [name, `${MARK} of ${name}\n`]));
const tool = (name, args) => () => call(name, args);
const leaks = (results) => results.flatMap(({ text }) => text.match(/(?<=hidden-content of )\S+/g) ?? []);

describe.each(LEVELS)("at $name", (setup) => {
  test("hide adds to the defaults, and reveal takes from them", async () => {
    const closed = `.ssh/id .pgpass .vault-token .cargo/credentials .zsh_history .mozilla/firefox/a/logins.json
      .config/google-chrome/Default/Cookies .claude.json .aws/credentials moved/kube notes/a`.split(/\s+/);
    const open = [".aws/config", ".ssh/id.pub", ".kube/config", ".profile"];
    const paths = [...closed, ...open].map((name) => `../home/${name}`);
    const sandbox = { hide: ["~/notes"], reveal: ["~/.aws/config", "~/.ssh/*.pub", "~/.kube"] };
    await using app = await startShell(setup, { files: marked(paths), config: { sandbox } });
    const steps = [`cat ${paths.join(" ")}`, ...paths.map((path) => tool("read", { path }))];
    const { results } = await app.play([...steps, tool("grep", { pattern: MARK, path: "~" })], {
      env: { KUBECONFIG: `${app.home}/moved/kube` },
    });
    const expected = open.map((name) => `../home/${name}`);
    expect(leaks(results.slice(0, 1))).toEqual(expected);
    expect(leaks(results.slice(1, -1))).toEqual(expected);
    expect(leaks(results.slice(-1))).toEqual(expected.toSorted());
  });

  test("commands and file tools agree on what a glob hides", async () => {
    const name = fc.constantFrom("a", "b", "é", "a.pem", ".k", "x y");
    const folders = await fc.sample(fc.array(name, { minLength: 1, maxLength: 4 }), { seed: 17, numRuns: 150 });
    const paths = [...new Set(folders.map((names) => `${names.join("/")}/f`))];
    const sandbox = { hide: ["**/*.pem", "?/b/**/.*", "{a,x y}/[a-b]"], reveal: ["é/**/b"] };
    await using app = await startShell(setup, {
      config: { sandbox },
      files: Object.fromEntries(paths.map((path) => [path, "yes"])),
    });
    const { results } = await app.play([
      "grep -rls --exclude-dir=.git yes; true",
      tool("grep", { pattern: "yes", files_only: true }),
    ]);
    const covers = (globs, path) =>
      coversAny(
        globs.flatMap(spellOut).map((glob) => `/${glob}`),
        `/${path}`,
      );
    const open = paths.filter((path) => !covers(sandbox.hide, path) || covers(sandbox.reveal, path)).sort();
    expect([open.length > 20, paths.length - open.length > 20]).toEqual([true, true]);
    for (const { text } of results)
      expect(
        text
          .split("\n")
          .filter((line) => line.endsWith("/f"))
          .sort(),
      ).toEqual(open);
  });

  test("patterns hold under the home folder, in an added folder and in a worktree's main checkout", async () => {
    const paths = ["../home/code/x/.env", "../added/deep/a.key", "a.key"];
    const sandbox = { hide: ["~/**/.env", "**/*.key"] };
    await using app = await startShell(setup, { files: marked([...paths, "../added/open"]), config: { sandbox } });
    app.sh("git worktree add -q ../linked");
    const all = [...paths, "../repo/a.key", "../added/open"];
    const { results } = await app.play([`cat ${all.join(" ")}`, ...all.map((path) => tool("read", { path }))], {
      flags: ["--auto", "--add-dir", "../added"],
      cwd: `${app.scratch}/linked`,
    });
    expect(leaks(results)).toEqual(["../added/open", "../added/open"]);
  });
});

describe.each([...LEVELS, ...OLD_KERNELS, ...ORDINARY_USER])("at $name", (setup) => {
  test("what is hidden in the workspace stays so, whenever it is made and however it is named", async () => {
    const hidden = [".env", "api/.env", "config/a.key", "private/notes"];
    const sandbox = { hide: ["**/.env", "config/*.key", "private/notes"], reveal: ["fixtures"] };
    await using app = await startShell(setup, { config: { sandbox }, files: { "config/open": "open\n" } });
    app.write(marked([...hidden, "fixtures/.env"]));
    const all = `${hidden.join(" ")} late/.env`;
    const { results } = await app.play([
      { command: `until test -e late/.env; do sleep 0.02; done; cat ${all}; echo tried`, background: true },
      () => {
        app.write(marked(["late/.env"]));
        return call("job", { id: "job-1", action: "wait" });
      },
      { command: `cat ${all}; grep -r hidden . --exclude-dir=fixtures`, scope: "read" },
      "ln -s .env soft; ln .env hard; cp api/.env copy; cat soft hard copy /proc/self/cwd/.env; cat 0<>.env",
      "mv .env moved; mv config c; mv private p; mv api $TMPDIR; mv api fixtures; cat moved c/*.key p/* {$TMPDIR,fixtures}/api/.env",
      "chmod 0 config; mv config d; chmod 755 config d; cat d/a.key; echo >.env; echo >>config/a.key; rm -f private/notes",
      tool("edit", { path: "api/.env", old_string: "hidden", new_string: "x" }),
      "cat api/.env",
      "mv late later && cat later/.env; cat fixtures/.env",
    ]);
    expect(results[1].text).toContain("tried");
    expect(leaks(results)).toEqual(["fixtures/.env"]);
    expect(results.at(-3).refused).toBe("outside_workspace");
    expect(results.at(-2).text).toContain("api/.env, which is hidden");
    expect([...hidden.map(app.read), app.has("later/.env")]).toEqual([...Object.values(marked(hidden)), true]);
  });

  test("ordinary work goes on while the supervisor makes each read", async () => {
    const files = { "a.c": '#include <stdio.h>\nint main() { puts("built"); }' };
    await using app = await startShell(setup, { config: { sandbox: { hide: ["**/.env"] } }, files });
    const work = `set -e; cc a.c -o a; ./a; git add a.c; git commit -qm x --allow-empty; cat <(echo piped); echo in | cat /dev/stdin
      mkfifo f; echo fifo >f & cat f; cat /proc/self/comm; head -c3 /dev/zero | wc -c; flock lock echo locked; cat none 2>&1 || true`;
    const { results } = await app.play([work]);
    expect(results[0].text).toBe("built\npiped\nin\nfifo\ncat\n3\nlocked\ncat: none: No such file or directory\n");
  });
});

test.each(UNSUPERVISED)("at $name, a glob stops commands and names the fix", async (setup) => {
  await using app = await startShell(setup, { config: { sandbox: { hide: ["**/.env"] } } });
  expect((await app.play(["true"])).results).toMatchObject([
    { refused: "sandbox_unavailable", text: expect.stringContaining("name each path") },
  ]);
});

test.each([
  [{ hide: ["**.env"] }, "** only as a whole name"],
  [{ reveal: ["!~/.ssh"] }, "cannot be negated"],
  [{ hide: ["~/.aws/credentials"], reveal: ["~/.aws"] }, "would hide nothing"],
])("%j is an error", async (sandbox, problem) => {
  await using app = await startApp({ config: { sandbox } });
  const { exitCode, stdout, stderr } = await app.cli(["run", "Go."]);
  expect([exitCode === 0, stdout + stderr]).toEqual([false, expect.stringContaining(problem)]);
});
