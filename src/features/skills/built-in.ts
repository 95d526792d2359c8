import type { Candidate } from "./files.ts";
import pluginAuthoring from "./plugin-authoring.md" with { type: "text" };

const builtIn = (name: string, description: string, text: string): Candidate => ({
  name,
  folder: "built-in",
  read: () => ({ name, description, text, source: "built-in", plugin: null, path: null, manual: false }),
});

/** Each description is in every session's first request. */
export const BUILT_IN_SKILLS = [
  builtIn("plugin-authoring", "Write a skill, prompt template, profile or plugin for this agent.", pluginAuthoring),
];
