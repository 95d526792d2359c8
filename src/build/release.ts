/** `npm run release [-- platform …]` fills dist/release with one executable for each platform, their notices and checksums. */
import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildExecutable } from "./executable.ts";
import { lockedPackage } from "./locked-package.ts";
import { noticesFor } from "./notices.ts";
import { fail, run } from "./run.ts";
import { buildShim, shimCommand } from "./shim.ts";

const FOLDER = "dist/release";
const PLATFORMS = [
  "linux-x64",
  "linux-arm64",
  "linux-x64-musl",
  "linux-arm64-musl",
  "darwin-arm64",
  "darwin-x64",
] as const;

/** Against musl for either C library: it is static, and a twentieth of the size. */
function crossShim(os: string, cpu: string): string {
  const shim = `dist/packages/shim-${os}-${cpu}.bin`;
  if (os === "linux")
    run(shimCommand(["zig", "cc", "-target", `${cpu === "x64" ? "x86_64" : "aarch64"}-linux-musl`], shim));
  else writeFileSync(shim, "");
  return shim;
}

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !PLATFORMS.some((platform) => platform === name));
if (unknown) fail(`There is no platform ${unknown}. Choose from: ${PLATFORMS.join(", ")}.`);
if (!Bun.which("zig")) fail("A release needs zig, which compiles the shim for every platform. Put it on the PATH.");

rmSync(FOLDER, { recursive: true, force: true });
mkdirSync(FOLDER, { recursive: true });
// The build runs some of the source, which imports this machine's shim.
buildShim();
for (const name of PLATFORMS.filter((name) => asked.length === 0 || asked.includes(name))) {
  const [os = "", cpu = ""] = name.split("-");
  const ripgrep = lockedPackage(`@vscode/ripgrep-${os}-${cpu}`);
  const inputs = await buildExecutable(join(FOLDER, `xagent-${name}`), {
    platform: {
      target: `bun-${name}`,
      bun: join(lockedPackage(`@oven/bun-${name.replace("arm64", "aarch64")}`), "bin/bun"),
      ripgrep: join(ripgrep, "bin/rg"),
      shim: crossShim(os, cpu),
    },
  });
  writeFileSync(join(FOLDER, "THIRD-PARTY-NOTICES.md"), noticesFor(inputs, [ripgrep]));
  console.error(`Built ${FOLDER}/xagent-${name}`);
}
copyFileSync("bin/install.sh", join(FOLDER, "install.sh"));

const sums = readdirSync(FOLDER)
  .sort()
  .map((name) => `${Bun.SHA256.hash(readFileSync(join(FOLDER, name)), "hex")}  ${name}\n`);
writeFileSync(join(FOLDER, "SHA256SUMS"), sums.join(""));
