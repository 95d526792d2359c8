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
  attach: (run) => ({
    sections: () => (run.config.tools.includes(bashTool.name) ? [sandboxSection(run.config, run.services.env)] : []),
    beforeRequest() {
      const news = [shells.get(run.sessionId)?.takeEndedJobs(run), newsOfPrivateTmp(run)].filter(Boolean);
      if (news.length > 0) run.addNote(news.join("\n"));
    },
  }),
  release: closeShells,
} satisfies Feature;
