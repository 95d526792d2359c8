import type { Feature } from "../../runtime/feature.ts";
import { bashTool } from "./bash.ts";
import { jobTool } from "./job.ts";
import { newsOfPrivateTmp } from "./private-tmp.ts";
import { sandboxSection } from "./section.ts";
import { closeShells, shells } from "./shells.ts";

export const shell = {
  id: "shell",
  tools: [bashTool, jobTool],
  methods: { sessions: () => import("./methods.ts") },
  sections: ({ config, services }) =>
    config.tools.includes(bashTool.name) ? [sandboxSection(config, services.env)] : [],
  news: (run) =>
    [shells.get(run.sessionId)?.takeEndedJobs(run), newsOfPrivateTmp(run)].filter(Boolean).join("\n") || undefined,
  release: closeShells,
} satisfies Feature;
