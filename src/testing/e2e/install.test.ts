import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { startApp } from "../app.ts";
import { lacks, XAGENT } from "../process.ts";
import { served, startSite } from "../site.ts";

const INSTALL = join(import.meta.dir, "../../../bin/install.sh");
const NAME = `xagent-${process.platform}-${process.arch}`;

test("the install script takes a release from a URL or a folder, and installs only what matches its checksum", async () => {
  const program = (version) => `#!/bin/sh\necho ${version}\n`;
  const sums = (version) => `${Bun.SHA256.hash(program(version), "hex")}  ${NAME}\n`;
  await using app = await startApp({
    files: { [`a release/${NAME}`]: program("2.0"), "a release/SHA256SUMS": sums("2.0") },
  });
  using site = startSite({
    [`/good/${NAME}`]: served("text/plain", program("1.0")),
    "/good/SHA256SUMS": served("text/plain", sums("1.0")),
    [`/bad/${NAME}`]: served("text/plain", program("6.6")),
    "/bad/SHA256SUMS": served("text/plain", sums("1.0")),
  });
  async function install(source) {
    const { exitCode, stderr } = await Bun.$`sh ${INSTALL} ${source}`.cwd(app.repo).env(app.env).nothrow().quiet();
    return [exitCode, app.sh("~/.local/bin/xagent").trim(), String(stderr)];
  }

  expect(await install(`${site.origin}/good/`)).toEqual([0, "1.0", ""]);
  expect(await install(`${site.origin}/bad`)).toEqual([
    1,
    "1.0",
    expect.stringContaining("does not match its checksum"),
  ]);
  expect(await install(`${site.origin}/none`)).toEqual([1, "1.0", expect.stringContaining("Could not get")]);
  expect(await install("a release")).toEqual([0, "2.0", ""]);
  expect(readdirSync(join(app.home, ".local/bin"))).toEqual(["xagent"]);
});

/** Each prints what its shell would offer for the line. zsh needs a terminal for that, so its own `_describe` is stood in for. */
const OFFERS = {
  bash: (line) =>
    `eval "$(xagent completions bash)"; COMP_LINE='${line}' COMP_POINT=${line.length}; $(complete -p xagent | cut -d' ' -f5); printf '%s\n' "\${COMPREPLY[@]}"`,
  zsh: (line) =>
    `compdef() { complete=$1 }; _describe() { print -l -- \${(P)2} }; eval "$(xagent completions zsh)"; words=(${line}); CURRENT=$#words PREFIX=$words[-1]; $complete`,
  fish: (line) => `xagent completions fish | source; complete -C '${line}'`,
};

for (const [shell, offers] of Object.entries(OFFERS)) {
  test.skipIf(lacks(Bun.which(shell)))(`${shell} completes commands, flags, values and methods`, async () => {
    await using app = await startApp({ git: false, env: { PATH: `${dirname(XAGENT)}:${process.env.PATH}` } });
    const offered = async (line) =>
      (await Bun.$`${shell} -c ${offers(line)}`.cwd(app.repo).env(app.env).text()).match(/^[\w-]+/gm).sort();
    const lines = [
      "xagent ru",
      "xagent variant res",
      "xagent run --model a/b --full",
      "xagent --effort m",
      "xagent rpc decisions w",
    ];
    expect(await Promise.all(lines.map(offered))).toEqual([
      ["run", "runs"],
      ["restore"],
      ["--full-permission"],
      ["max", "medium", "minimal"],
      ["wait"],
    ]);
  });
}
