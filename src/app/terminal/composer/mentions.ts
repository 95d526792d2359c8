/** `@path`, or `@"a path with spaces"`, at a word's start. */
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";

const MENTION = /(?<=^|[\s([])@(?:"([^"\n]{1,1000})"|(\S{1,1000}))/g;
const MAX_MENTIONS = 100;

export const mention = (path: string) => (/\s/.test(path) ? `@"${path}${path.endsWith("/") ? "" : '"'}` : `@${path}`);

function isFile(path: string, folder: string): boolean {
  try {
    return statSync(resolve(folder, path.replace(/^~(?=\/)/, homedir))).isFile();
  } catch {
    return false;
  }
}

/** Any other `@word`, such as a package or a person, is only text. So is a folder. */
export function mentionedFiles(text: string, folder: string): string[] {
  const files = text.matchAll(MENTION).flatMap(([, quoted, bare = ""]) => {
    const readings = quoted ? [quoted] : [bare, bare.replace(/(:\d+(-\d+)?)?[\p{P}]{0,4}$/u, "")];
    return readings.filter((path) => isFile(path, folder)).slice(0, 1);
  });
  return [...new Set(files)].slice(0, MAX_MENTIONS);
}

/** A picture dropped on a terminal arrives as its path, quoted for a shell. */
export function mentionIfPicture(pasted: string, folder: string): string {
  const path = pasted
    .trim()
    .replace(/^(['"])(.*)\1$/, "$2")
    .replace(/\\(.)/g, "$1");
  return /^\/.*\.(png|jpe?g|gif|webp)$/i.test(path) && isFile(path, folder) ? ` ${mention(path)} ` : pasted;
}
