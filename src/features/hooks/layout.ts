import type { Layout } from "../../runtime/project.ts";

export const LAYOUT: Layout = {
  home: "hooks.json",
  project: ".xingular/hooks.json",
  plugin: ["hooks.json", "hooks/hooks.json"],
  key: "hooks",
};
