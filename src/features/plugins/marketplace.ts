/** Reads a marketplace: a folder whose .claude-plugin/marketplace.json lists plugins, and says where each one is. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { describeIssues } from "../../lib/errors.ts";
import { readJsonFile } from "../../lib/json.ts";

const CATALOGUE = ".claude-plugin/marketplace.json";

const text = z.string().optional();

const Entry = z.looseObject({
  name: z.string().min(1),
  description: text,
  version: text,
  source: z.union([
    z.string(),
    z.object({ source: z.string(), repo: text, url: text, path: text, ref: text, sha: text }),
  ]),
});
export type Entry = z.infer<typeof Entry>;

const Catalogue = z.object({
  name: z.string(),
  metadata: z.object({ pluginRoot: text }).optional(),
  plugins: z.array(z.unknown()),
});

export const isMarketplace = (folder: string) => existsSync(join(folder, CATALOGUE));

/** One wrong entry is a problem, and leaves the others usable. */
export function readMarketplace(folder: string) {
  if (!isMarketplace(folder)) throw new Error(`${folder} is not a marketplace: it has no ${CATALOGUE}.`);
  const { name, metadata, plugins } = readJsonFile(join(folder, CATALOGUE), Catalogue);
  const problems: string[] = [];
  const entries = plugins.flatMap((plugin, index): Entry[] => {
    const { data, error } = Entry.safeParse(plugin);
    if (error) problems.push(`Entry ${index + 1} is not understood: ${describeIssues(error)}.`);
    if (!data) return [];
    const { source } = data;
    const isBare = typeof source === "string" && !source.startsWith(".");
    return [isBare ? { ...data, source: join(metadata?.pluginRoot ?? ".", source) } : data];
  });
  return { name, entries, problems };
}

export const isGitUrl = (text: string) => /^((https?|ssh|git|file):\/\/|\w[\w.-]*@\w[\w.-]*:(?!\/\/))/i.test(text);

/** The URL for GitHub's `owner/repo`, which may end in `#branch`. */
export const githubUrl = (text: string) =>
  /^\w[\w-]*\/[\w.-]+(#.+)?$/.test(text) ? `https://github.com/${text}` : undefined;

/** Where an entry's files are: at `path` in a git repository, or with no `url` in the marketplace. Throws if neither. */
export function placeOf({ name, source }: Entry): { url?: string; sha?: string | undefined; path: string } {
  if (typeof source === "string") return { path: source };
  const { repo, url: address = repo ?? "", ref, sha, path = "." } = source;
  if (!["github", "url", "git-subdir"].includes(source.source))
    throw new Error(`${name} comes from ${source.source}, which xagent does not fetch. Get it, and add its folder.`);
  const url = isGitUrl(address) ? address : githubUrl(address);
  if (!url || (sha !== undefined && !/^[\da-f]{40,64}$/i.test(sha)))
    throw new Error(`The source of ${name} is not a git URL with a whole commit id. Tell the marketplace's owner.`);
  return { url: ref && !sha ? `${url}#${ref}` : url, sha, path };
}
