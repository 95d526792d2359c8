import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const MODULES = "assert child_process crypto fs fs/promises http module os path stream test timers url util".split(" ");

/** What a plan may name: what is under `cwd`, what the request names, and the platform's own names. */
export function readRepository(workspace, cwd, request) {
  const read = (file) => (existsSync(join(workspace, file)) ? readFileSync(join(workspace, file), "utf8") : "");
  const own = readdirSync(join(workspace, cwd), { recursive: true })
    .map((file) => join(cwd, file))
    .filter((file) => !file.startsWith(".git/") && statSync(join(workspace, file)).isFile());
  const files = [...own, "AGENTS.md"];
  const text = [request, ...files.map(read)].join("\n");
  const words = new Set(text.match(/\w+/g));
  const paths = [...files, ...text.match(/[\w/.-]+\.\w+/g)];
  let platform;

  return {
    hasFile: (name) => paths.some((path) => isNamedBy(path, name)),
    hasSymbol(name) {
      if (words.has(name)) return true;
      platform ??= platformNames();
      return platform.has(name);
    },
    projects: files
      .filter((file) => file.endsWith("/package.json"))
      .map((file) => ({
        name: dirname(file),
        scripts: new Map(Object.entries(JSON.parse(read(file)).scripts ?? {})),
        targets: targetsOf(read(join(dirname(file), "Makefile"))),
      })),
  };
}

/** A name may leave out a path's first folders, and may have `*` in it. */
export function isNamedBy(path, name) {
  const pattern = name
    .replace(/^(\.\.?\/)+/, "")
    .replace(/[^\w/*]/g, "\\$&")
    .replace(/\*+\/?/g, ".*");
  return new RegExp(`(^|/)${pattern}$`).test(path);
}

function targetsOf(makefile) {
  return new Map([...makefile.matchAll(/^(\w+):.*\n((?:\t.*\n)*)/gm)].map(([, target, recipe]) => [target, recipe]));
}

/** Real, but not a property of anything that is at hand. */
const OPTIONS = ["hourCycle", "timeZone", "formatToParts", "withFileTypes", "NODE_ENV", "fn", "method", "enable"];

function platformNames() {
  const require = createRequire(import.meta.url);
  const namesIn = (holder) => (holder ? Object.getOwnPropertyNames(holder) : []);
  const classes = namesIn(globalThis).filter((name) => /^[A-Z]/.test(name));
  const holders = [
    globalThis,
    process,
    ...classes.map((name) => globalThis[name]),
    ...MODULES.map((name) => require(`node:${name}`)),
  ];
  return new Set([...OPTIONS, ...holders.flatMap((holder) => [...namesIn(holder), ...namesIn(holder?.prototype)])]);
}
