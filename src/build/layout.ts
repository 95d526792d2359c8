/**
 * Checks the source's imports against the layout in docs/architecture.md. dependency-cruiser cannot do this: under Bun
 * it cannot load TypeScript 7, and its rule for cycles misses those between a folder and its own subfolder.
 */
import { readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join } from "node:path";

/** A folder may import those of later rows. Folders in one row may not import each other. */
const LAYERS = [
  ["app"],
  ["features"],
  ["ui"],
  ["runtime"],
  ["agent"],
  ["providers", "sandbox", "store"],
  ["protocol"],
  ["lib"],
];

interface Import {
  /** A path from src/. */
  from: string;
  /** A path from src/, or the name of a package. */
  to: string;
  isLocal: boolean;
  /** False if it brings only types. */
  isLoaded: boolean;
}

/** `sources` has the text of each file, by its path from src/. */
export function layoutProblems(sources: Record<string, string>): string[] {
  const imports = Object.entries(sources)
    .filter(([path]) => !/\.test\.ts$|^testing\//.test(path))
    .flatMap(([path, text]) => importsOf(path, text));
  const local = imports.filter(({ isLocal }) => isLocal);
  const problems = [
    ...local.flatMap((edge) => describe(edge, whyWrongLayer(edge) ?? whyPrivate(edge))),
    ...folderCycles(local),
    ...unsafeInPages(imports),
    ...logicInSurfaces(local),
  ];
  return [...new Set(problems)];
}

const describe = ({ from, to }: Import, why: string | undefined) => (why ? [`${from} -> ${to}: ${why}`] : []);

/** Bun's scanner leaves out type imports, so a pattern finds every import and the scanner says which are loaded. */
function importsOf(from: string, text: string): Import[] {
  const loaded = new Bun.Transpiler({ loader: "ts" }).scanImports(text).map(({ path }) => path);
  const written = [...text.matchAll(/\b(?:from |import\(\s*)"(\.\.?\/[^"]+)"/g)].flatMap(([, path]) => path ?? []);
  return [...new Set([...loaded, ...written])].map((path) => {
    const isLocal = path.startsWith(".");
    return { from, to: isLocal ? join(dirname(from), path) : path, isLocal, isLoaded: loaded.includes(path) };
  });
}

const topOf = (path: string) => path.split("/")[0] ?? "";
const layerOf = (path: string) => LAYERS.findIndex((row) => row.includes(topOf(path)));
const featureOf = (path: string) => /^features\/([^/]+)\//.exec(path)?.[1];

function whyWrongLayer({ from, to }: Import): string | undefined {
  if (topOf(to) === "testing") return "only tests may import testing/";
  // `..` holds package.json and what the build made.
  if (topOf(from) === "build" || [topOf(from), ".."].includes(topOf(to))) return undefined;
  if (layerOf(from) === -1) return `${topOf(from)} is not a layer`;
  return layerOf(to) > layerOf(from) ? undefined : "imports must point down";
}

function whyPrivate({ from, to }: Import): string | undefined {
  const feature = featureOf(to);
  if (!feature || feature === featureOf(from) || topOf(from) === "build") return undefined;
  const entry = `features/${feature}/${from === "app/features.ts" ? "feature.ts" : "index.ts"}`;
  return to === entry ? undefined : `import only ${entry}`;
}

/**
 * An import counts where its two paths part: between two sibling folders, or a folder's own files and a subfolder.
 * Features are siblings, so this finds their cycles too. The layers have their own rule.
 */
function folderCycles(imports: Import[]): string[] {
  const links = imports.flatMap((edge) => {
    const [from, to] = [dirname(edge.from).split("/"), dirname(edge.to).split("/")];
    let shared = 0;
    while (shared < from.length && from[shared] === to[shared]) shared++;
    const link = { from: from.slice(0, shared + 1).join("/"), to: to.slice(0, shared + 1).join("/"), edge };
    return shared > 0 && link.from !== link.to ? [link] : [];
  });
  const graph = Map.groupBy(links, ({ from }) => from);
  return links
    .filter(({ from, to }) => reachable([to], graph).has(from))
    .flatMap(({ from, to, edge }) => describe(edge, `${from}/ and ${to}/ are in a cycle`));
}

function reachable(starts: string[], graph: Map<string, { to: string }[]>): Set<string> {
  const found = new Set(starts);
  for (const node of found) for (const { to } of graph.get(node) ?? []) found.add(to);
  return found;
}

/** The loaded imports of the files that match, and of every file that those load. */
function loadedFrom(start: RegExp, imports: Import[]): Import[] {
  const loaded = imports.filter(({ isLoaded }) => isLoaded);
  const graph = Map.groupBy(loaded, ({ from }) => from);
  const files = reachable(
    [...graph.keys()].filter((path) => start.test(path)),
    graph,
  );
  return loaded.filter(({ from }) => files.has(from));
}

/** Globals such as `Bun` are refused by each page's own tsconfig.json. */
const unsafeInPages = (imports: Import[]) =>
  loadedFrom(/^features\/[^/]+\/page\//, imports)
    .filter(({ to }) => isBuiltin(to) || /^bun(:|$)/.test(to))
    .flatMap((edge) => describe(edge, "a page loads this file, and a browser has no such module"));

/** Subcommands, slash commands and pages. */
const FRONT_END = /^(app\/(?!features\.ts)|ui\/|features\/[^/]+\/(cli|terminal)\b)/;
/** A file that imports one of these, even for a type, works with the process's state. */
const STATE = /^(runtime\/(services|feature|method|tool)\.ts|store\/)/;
/** What a front end needs in order to make a Client, or to list its methods. */
const CLIENT_ENTRY = /^(runtime\/(runtime|method-table)|app\/features)\.ts/;

/**
 * A front end may load schemas and pure helpers, but no file that works with the process's state. A feature's index.ts
 * offers both kinds, so it is not judged.
 */
function logicInSurfaces(imports: Import[]): string[] {
  const stateful = new Set(
    imports.filter(({ from, to }) => STATE.test(to) && !FRONT_END.test(from)).map(({ from }) => from),
  );
  return imports
    .filter(({ from, to, isLoaded }) => isLoaded && FRONT_END.test(from) && !CLIENT_ENTRY.test(to))
    .filter(({ to }) => (stateful.has(to) && !to.endsWith("/index.ts")) || STATE.test(to))
    .flatMap((edge) => describe(edge, "call a method through the Client instead"));
}

if (import.meta.main) {
  const src = dirname(import.meta.dir);
  const paths = [...new Bun.Glob("*/**/*.ts").scanSync(src)].filter((path) => !path.includes("/suites/")).sort();
  const problems = layoutProblems(
    Object.fromEntries(paths.map((path) => [path, readFileSync(join(src, path), "utf8")])),
  );
  for (const problem of problems) console.error(problem);
  process.exitCode = problems.length > 0 ? 1 : 0;
}
