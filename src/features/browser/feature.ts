import type { StopVerdict } from "../../agent/agent.ts";
import type { Feature } from "../../runtime/feature.ts";
import { browserConfig } from "./config.ts";

type Live = typeof import("./live.ts");
/** Set once the feature has been used, so that while it is off none of its code is loaded. */
let live: Live | undefined;
const load = (): Live => (live ??= require("./live.ts") as Live);

export const browser = {
  id: "browser",
  optional: true,
  offByDefault: true,
  description: "A browser for the agent, and page annotations for you",
  get tools() {
    return load().TOOLS;
  },
  configKeys: [browserConfig],
  methods: { annotations: () => import("./methods.ts") },
  slashCommands: {
    "annotate:": { order: 290, args: "[url]", description: "Point at a page in a browser, and leave notes" },
    "annotate:list": { order: 300, description: "Edit, drop and send page notes" },
  },
  terminal: () => import("./terminal.ts"),
  check: async (services) => (await import("./check.ts")).checkBrowser(services),
  attach(run) {
    let reminder: StopVerdict | undefined;
    return {
      beforeStop() {
        if (reminder) return undefined;
        reminder = load().remindToMark(run);
        return reminder;
      },
    };
  },
  release: (sessionId) => live?.closeBrowsers(sessionId),
} satisfies Feature;
