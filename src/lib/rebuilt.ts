/** Folders that a package manager, compiler or test runner makes again, so that losing one loses no work. */

export const ALWAYS_REBUILT = [
  "node_modules",
  ".pnpm-store",
  ".next",
  ".nuxt",
  ".svelte-kit",
  ".turbo",
  ".parcel-cache",
  ".nyc_output",
  "__pycache__",
  ".pytest_cache",
  ".mypy_cache",
  ".ruff_cache",
  ".hypothesis",
  ".tox",
  ".nox",
  ".venv",
  ".gradle",
  ".dart_tool",
  ".zig-cache",
];

/** Projects also keep source under these names. */
const REBUILT_IF_IGNORED =
  /(^|\/)(target|build|_build|dist|obj|venv|coverage|htmlcov|\.cache|[^/]+\.egg-info|[^/]+\.(pyc|o|class|tsbuildinfo)|\.coverage|\.eslintcache|\.DS_Store)(?=\/|$)/g;

/** The rebuilt folder or file that `path` is, or lies in. Paths are from the top of the checkout. */
export function rebuiltPart(path: string, isIgnored: (path: string) => boolean): string | undefined {
  const names = path.split("/");
  const at = names.findIndex((name) => ALWAYS_REBUILT.includes(name));
  if (at >= 0) return names.slice(0, at + 1).join("/");
  for (const { index, 0: name } of path.matchAll(REBUILT_IF_IGNORED)) {
    const part = path.slice(0, index + name.length);
    // Inside another ignored folder, as in `experiments/build`, the name says nothing.
    if (isIgnored(part) && (index === 0 || !isIgnored(path.slice(0, index)))) return part;
  }
  return undefined;
}

/** Packages ship tests too, so a read-only glob with `**` skips these folders, or no install would work. */
export const skippedBy = (glob: string) =>
  glob.includes("/**/") ? ALWAYS_REBUILT.filter((name) => !glob.includes(name)) : [];
