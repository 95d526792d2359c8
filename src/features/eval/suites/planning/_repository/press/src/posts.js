import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Every value of the front matter is text. */
export function readPost(folder, file) {
  const [, head, body] = /^---\n(.*?)\n---\n(.*)$/s.exec(readFileSync(join(folder, file), "utf8"));
  const fields = Object.fromEntries(head.split("\n").map((line) => line.split(/: (.*)/, 2)));
  return { ...fields, file, body, tags: fields.tags?.split(/, */) ?? [] };
}

export const loadPosts = (folder) =>
  readdirSync(folder)
    .map((file) => readPost(folder, file))
    .sort((a, b) => b.date.localeCompare(a.date));
