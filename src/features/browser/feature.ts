import type { StopVerdict } from "../../agent/agent.ts";
import type { Feature } from "../../runtime/feature.ts";
import { browserConfig } from "./config.ts";
import { closeBrowsers } from "./registry.ts";

/** The feature is off by default. So its tools load on first use, and cost other launches nothing. */
const loadTools = (): typeof import("./tools.ts") => require("./tools.ts");

export const browser = {
  id: "browser",
  optional: true,
  offByDefault: true,
  description: "A browser for the agent, and page annotations for you",
  get tools() {
    const { browserTool, markTool } = loadTools();
    return [browserTool, markTool];
  },
  configKeys: [browserConfig],
  methods: { annotations: () => import("./methods.ts") },
  slashCommands: {
    "annotate:": { order: 290, args: "[url]", description: "Point at a page in a browser, and leave notes" },
    "annotate:list": {
      order: 300,
      tabGroup: "notes",
      description: "Edit, drop and send page notes",
      details: "Enter sends one note, and Ctrl+S sends all. Ctrl+E edits a note, and Ctrl+X drops it.",
    },
  },
  terminal: () => import("./terminal.ts"),
  check: async (services) => (await import("./launch.ts")).checkBrowser(services),
  attach(run) {
    let reminder: StopVerdict | undefined;
    return {
      beforeStop() {
        if (reminder) return undefined;
        reminder = loadTools().remindToMark(run);
        return reminder;
      },
    };
  },
  release: closeBrowsers,
} satisfies Feature;
