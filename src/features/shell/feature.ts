import type { Feature } from "../../runtime/feature.ts";
import { privateTmpNotes, sandboxSection } from "./prompt.ts";
import { closeShells, shells } from "./shells.ts";
import { bashTool, jobTool } from "./tools.ts";

export const shell = {
  id: "shell",
  tools: [bashTool, jobTool],
  methods: { sessions: () => import("./methods.ts"), jobs: () => import("./job-methods.ts") },
  slashCommands: {
    jobs: {
      order: 215,
      replaceable: true,
      tabGroup: "work",
      description: "Read and stop commands in the background",
      details: "The page shows this session's jobs with their latest output. Ctrl+X stops one, and the model is told.",
    },
  },
  terminal: () => import("./terminal.ts"),
  attach(run) {
    const tmpNotes = privateTmpNotes(run);
    return {
      sections() {
        // Sections are asked for again after each message.
        tmpNotes.onMessage();
        return run.config.tools.includes(bashTool.name) ? [sandboxSection(run.config, run.services.env)] : [];
      },
      beforeRequest() {
        const notes = [shells.get(run.scratchId)?.takeEndedJobs(run), tmpNotes.take()].filter(Boolean);
        if (notes.length > 0) run.addNote(notes.join("\n"));
      },
    };
  },
  release: closeShells,
} satisfies Feature;
