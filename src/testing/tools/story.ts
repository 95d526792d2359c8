/** One story for every tool: the person works, then a sandboxed command, then the person again. */
import { expect } from "bun:test";
import { rmSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { type Setup, startShell } from "../shell.ts";
import { PACKAGES, startRegistry } from "./registry.ts";

type Files = Record<string, string | Uint8Array>;

/** Each command must succeed and print "hello". In files and variables, REGISTRY, its ADDRESS and HOME_DIR are filled in. */
export interface Story {
  needs: string[];
  /** What the registry asks for. It must not reach the model. */
  password?: string;
  /** Programs to put first on the PATH under another name. */
  aliases?: Record<string, string>;
  publish?(url: string, name: string): Files;
  /** By path from the repository. The home is ../home. */
  files?: Record<string, string>;
  env?: Record<string, string>;
  /** What the person has done in a lived-in home. */
  before?: string;
  /** Commands that find what the person has, while nothing can be downloaded. */
  finds?: string[];
  work: string[];
  /** What its commands need at level reduced. */
  grantAtReduced?: string;
  /** A command of the next run, which uses what `work` installed. */
  lasts?: string;
  /** The person's own command, once xagent's cache is gone. */
  afterwards?: string;
}

/** The scratch home has none of the person's toolchains, so their managers are told where those are. */
const TOOLCHAINS = {
  RUSTUP_HOME: process.env.RUSTUP_HOME ?? join(homedir(), ".rustup"),
  PYENV_ROOT: process.env.PYENV_ROOT,
};

const HOME_CONTENT = "cd; find . -name .xagent -prune -o -type f -exec cksum {} + -o -print | sort";
const HELLO = /\bhello\b/;

export async function tell(story: Story, setup: Setup, isLivedIn: boolean) {
  await using registry = startRegistry();
  registry.password = story.password ?? "";
  for (const name of PACKAGES) registry.add(story.publish?.(registry.url, name) ?? {});
  await using app = await startShell(setup, { env: TOOLCHAINS });
  const filledIn = (texts: Record<string, string> = {}) =>
    Object.fromEntries(
      Object.entries(texts).map(([name, text]) => [
        name,
        text
          .replaceAll("REGISTRY", registry.url)
          .replaceAll("ADDRESS", new URL(registry.url).host)
          .replaceAll("HOME_DIR", app.home),
      ]),
    );
  app.write(filledIn(story.files));
  const env = { ...filledIn(story.env), PATH: `${app.scratch}/bin:${process.env.PATH}` };
  for (const [name, program] of Object.entries(story.aliases ?? {})) {
    app.sh(`mkdir -p ../bin; ln -s $(command -v ${program}) ../bin/${name}`);
  }

  // Not `app.sh`, which would keep the registry from answering.
  async function asPerson(command: string) {
    if (setup.dropsRoot) app.sh(`chown -hR ${app.asUser[1]?.split("=")[1]} ${app.scratch}`);
    const shell = Bun.spawn([...app.asUser, "bash", "-ec", `exec 2>&1; ${command}`], {
      cwd: app.repo,
      env: { ...app.env, ...env },
    });
    const [text, code] = await Promise.all([shell.stdout.text(), shell.exited]);
    if (code !== 0 || !HELLO.test(text)) throw new Error(`The person's ${command}\n${text}`);
  }

  async function inSandbox(commands: string[]) {
    const grants = setup.level === "reduced" && story.grantAtReduced ? [story.grantAtReduced] : [];
    const steps = commands.map((command) => ({ command, grants, timeout: 500 }));
    const { results } = await app.play(steps, {
      env,
      flags: ["--auto", ...grants.flatMap((name) => ["--allow", name])],
    });
    for (const [at, { ok, text }] of results.entries()) {
      if (!ok || !HELLO.test(text) || /sandbox|write:|not writable|warn.*link/i.test(text))
        throw new Error(`${commands[at]}\n${text}`);
    }
  }

  try {
    if (isLivedIn && story.before) await asPerson(story.before);
    const home = app.sh(HOME_CONTENT);
    registry.isEmpty = true;
    if (isLivedIn && story.finds) await inSandbox(story.finds);
    registry.isEmpty = false;
    await inSandbox(story.work);
    registry.isEmpty = true;
    if (story.lasts) await inSandbox([story.lasts]);
    registry.isEmpty = false;
    if (story.password) expect(app.model.requests.at(-1)?.raw).not.toContain(story.password);
    expect(app.sh(HOME_CONTENT)).toBe(home);

    app.sh(`chmod -R u+w ${app.scratch}`);
    rmSync(join(app.xagentHome, "cache"), { recursive: true });
    if (story.afterwards) await asPerson(story.afterwards);
  } finally {
    // Go makes its modules read-only.
    app.sh(`chmod -R u+w ${app.scratch}`);
  }
}
