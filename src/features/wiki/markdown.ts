/** What a note says of itself: its title, and the notes that it links to. */
import { basename, dirname, join } from "node:path";
import { cutEnd } from "../../lib/text.ts";

const FENCE = /^\s*(`{3,}|~{3,})/;
const CODE_SPAN = /``[^\n]{1,500}?``|`[^`\n]{1,500}`/g;
/** `[[target]]`, `[[target#heading]]` or `[[target|label]]`, where a table escapes the bar. */
const LINK = /\[\[([^[\]|#\n]{1,300}?)\\?(?:[|#][^[\]\n]{0,300})?\]\]/g;
const FRONTMATTER = /^---[ \t]*\r?\n(?:[\s\S]*?\n)??---[ \t]*(?=[\r\n]|$)/;

function proseLines(text: string): string[] {
  const body = text.replace(FRONTMATTER, "");
  let opened: string | undefined;
  return body.split(/\r\n?|\n/).filter((line) => {
    const fence = FENCE.exec(line)?.[1];
    if (fence && !opened) opened = fence;
    else if (opened && fence?.startsWith(opened)) opened = undefined;
    return !fence && !opened;
  });
}

const withoutExtension = (path: string) => path.replace(/\.md$/i, "");

export function outline(path: string, text: string): { title: string; links: string[] } {
  const lines = proseLines(text);
  const heading = lines.find((line) => /^ {0,3}#\s+\S/.test(line))?.replace(/^\s*#/, "");
  const links = lines.flatMap((line) =>
    [...line.replace(CODE_SPAN, "").matchAll(LINK)].map(([, to = ""]) => to.trim()),
  );
  return {
    title: cutEnd(heading?.trim() ?? withoutExtension(basename(path)), 200),
    links: [...new Set(links.filter(Boolean))],
  };
}

/** People write `[[Release steps]]` for release-steps.md. */
const loose = (name: string) =>
  withoutExtension(name)
    .normalize("NFKC")
    .toLowerCase()
    .replaceAll("\\", "/")
    .replace(/[\s_-]+/g, "-");

/** A link names a note beside its own, then one from the top, then the only one whose path ends so or with that title. */
export function linkResolver(notes: { path: string; title: string }[]) {
  const index = (namesOf: (note: (typeof notes)[number]) => string[]) =>
    Map.groupBy(
      notes.flatMap((note) => namesOf(note).map((name) => ({ name, path: note.path }))),
      ({ name }) => name,
    );
  const endings = (path: string) => path.split("/").map((_, at, parts) => parts.slice(at).join("/"));
  const paths = new Set(notes.map(({ path }) => path));
  const byPath = index(({ path }) => [loose(path)]);
  const byEnding = index(({ path }) => endings(loose(path)));
  const byTitle = index(({ title }) => [loose(title)]);

  return (from: string, link: string): string | null => {
    for (const path of [join(dirname(from), link), join(".", link)]) {
      const found = [path, `${path}.md`].find((path) => paths.has(path)) ?? byPath.get(loose(path))?.[0]?.path;
      if (found) return found;
    }
    const [only, other] = byEnding.get(loose(link)) ?? byTitle.get(loose(link)) ?? [];
    return only && !other ? only.path : null;
  };
}
