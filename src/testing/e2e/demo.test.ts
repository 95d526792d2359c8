import { expect, test } from "bun:test";
import { chmodSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { XAGENT } from "../process.ts";

const SUCCESS = "The test passes now";

test("the demo really fixes its project, whatever the person's config, and touches nothing else", async () => {
  await using app = await startApp({ env: { XAGENT_MODEL: "no/such", XAGENT_EFFORT: "nonsense" } });
  app.write({ [join(app.xagentHome, "config.json")]: "{ broken", "tmp/.keep": "" });
  app.write({ "../home/.claude/settings.json": '{ "permissions": { "ask": ["Bash"] } }' });
  // A temp folder inside a repository must not make that repository the workspace.
  const { exitCode, stdout } = await app.cli(["demo", "--keep"], { env: { TMPDIR: join(app.repo, "tmp") } });
  expect(stdout).toMatch(
    /is a recording.*Recording: I.ll start.*FAIL.*grep .*read duration.sh.*edit duration.sh.*ok +3725 s.*The test passes now/s,
  );
  expect(stdout).not.toContain("\x1b");
  expect(exitCode).toBe(0);

  const project = /kept in (.*)/.exec(stdout)[1];
  expect(app.sh(`cd '${project}' && sh test.sh`)).not.toContain("FAIL");
  expect(readdirSync(join(project, "..")).sort()).toEqual(["clock", "recording.json"]);
  expect(readdirSync(app.xagentHome)).toEqual(["config.json"]);
  expect(app.model.requests).toEqual([]);
});

test("it needs no Node, git or other tool on the PATH but sh, and leaves nothing behind", async () => {
  await using app = await startApp({ git: false });
  const bin = join(app.scratch, "bin");
  mkdirSync(bin);
  symlinkSync("/bin/sh", join(bin, "sh"));
  const { exitCode, stdout } = await app.cli(["demo"], { env: { PATH: bin } });
  expect(stdout).toContain(SUCCESS);
  expect(exitCode).toBe(0);
  expect(readdirSync(app.env.TMPDIR)).toEqual([]);
});

test("it claims no success when the test does not pass", async () => {
  await using app = await startApp({ git: false, files: { "bin/sh": "#!/bin/sh\nexit 1\n" } });
  chmodSync(join(app.repo, "bin/sh"), 0o755);
  const { exitCode, stdout } = await app.cli(["demo"], { env: { PATH: `${app.repo}/bin:${app.env.PATH}` } });
  expect(stdout).toContain("The test still fails.");
  expect(stdout).not.toContain(SUCCESS);
  expect(exitCode).toBe(1);
});

test("without a sandbox it runs no command, and says so", async () => {
  await using app = await startApp({ git: false, env: { XAGENT_SANDBOX: "none" } });
  const { exitCode, stdout } = await app.cli(["demo"]);
  expect(stdout).toMatch(/bash was refused.*The test could not be run.*xagent doctor/s);
  expect(exitCode).toBe(1);
});

test("a closed pipe is no crash", async () => {
  await using app = await startApp({ git: false });
  expect(app.sh(`{ '${XAGENT}' demo | true; } 2>&1`)).toBe("");
});
