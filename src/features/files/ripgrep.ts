import { existsSync } from "node:fs";
import { type Home, placeProgram } from "../../lib/home.ts";

// The bundler folds this name for the build's platform, so only that one program is embedded.
const embedded: { default: string } = await import(`@vscode/ripgrep-${process.platform}-${process.arch}/bin/rg`, {
  with: { type: "file" },
});

const placed = new WeakMap<Home, string>();

export function ripgrepPath(home: Home): string {
  const known = placed.get(home);
  if (known && existsSync(known)) return known;
  const path = placeProgram(home, "rg", embedded.default);
  placed.set(home, path);
  return path;
}
