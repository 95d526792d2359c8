import type { Feature } from "../../runtime/feature.ts";
import { headOf } from "../../sandbox/git/workspace.ts";
import { sessionNameTool } from "./tools.ts";

export const sessions = {
  id: "sessions",
  readsRuns: true,
  tools: [sessionNameTool],
  methods: {
    // `xagent run` needs only the first, and must not wait for the others before its first request.
    sessions: [
      () => import("./methods.ts"),
      () => import("./read.ts"),
      () => import("./usage.ts"),
      () => import("./branches.ts"),
      () => import("./export.ts"),
      () => import("./recent.ts"),
    ],
    drafts: () => import("./drafts.ts"),
  },
  attach(run) {
    if (run.parent || run.task === "compact") return undefined;
    // For /resume. It is noted again at the end, since the run itself may switch the branch.
    const noteBranch = () =>
      run.services.store.sessions.setValue(run.sessionId, "branch", headOf(run.config.sandbox.git) ?? "");
    noteBranch();
    return { beforeStop: () => void run.transaction(noteBranch) };
  },
  subcommands: { sessions: () => import("./cli.ts") },
  slashCommands: {
    new: { order: 20, description: "Start a new session" },
    resume: { order: 30, args: "[session-id]", description: "Go back to an earlier session" },
    rename: { order: 40, args: "<name>", description: "Name this session" },
    "add-dir": { order: 50, args: "<dir>", description: "Make another folder part of the work" },
    compact: { order: 110, args: "[focus]", description: "Summarise older history to make room" },
    history: { order: 130, tabGroup: "conversation", aliases: ["tree"], description: "Go back, branch or fork" },
    context: { order: 140, tabGroup: "conversation", description: "What fills the model's window" },
    usage: { order: 150, tabGroup: "conversation", description: "Tokens and cost of this session" },
    copy: { order: 350, description: "Copy the last answer" },
    export: { order: 360, args: "[file]", description: "Save the session as .md, .html or .jsonl" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
