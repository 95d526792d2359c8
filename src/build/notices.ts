/** The third-party notices of an executable: what the runtime holds, and the licence of each package that went in. */
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { devDependencies } from "../../package.json";
import embedded from "./embedded-programs.md" with { type: "text" };

const Manifest = z.object({ name: z.string(), version: z.string(), license: z.string().default("see its text") });

const packageOf = (path: string) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [];

function noticeOf(folder: string): string {
  const { name, version, license } = Manifest.parse(JSON.parse(readFileSync(join(folder, "package.json"), "utf8")));
  // A package that bundles others, as unpdf does PDF.js, keeps their licences in dist/licenses.
  const texts = [folder, join(folder, "dist/licenses")]
    .flatMap((at) => (existsSync(at) ? readdirSync(at, { withFileTypes: true }) : []))
    .filter((entry) => entry.isFile() && /^(licen[cs]e|notice|copying)/i.test(entry.name))
    .map((entry) => `\n~~~~\n${readFileSync(join(entry.parentPath, entry.name), "utf8").trim()}\n~~~~\n`);
  return `## ${name} ${version} (${license})\n${texts.join("") || `\nThe package holds no text of its licence, which is at <https://spdx.org/licenses/${license}>.\n`}`;
}

export function noticesFor(inputs: string[], otherPackages: string[]): string {
  const notices = new Set([...inputs.flatMap(packageOf), ...otherPackages].map(noticeOf));
  return [embedded.replaceAll("{{bunVersion}}", devDependencies.bun), ...[...notices].sort()].join("\n");
}
