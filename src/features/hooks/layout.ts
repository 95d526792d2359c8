import type { DeclarationPaths } from "../trust/index.ts";

export const LAYOUT: DeclarationPaths = {
  home: "hooks.json",
  project: ".xingular/hooks.json",
  plugin: ["hooks.json", "hooks/hooks.json"],
  key: "hooks",
};
