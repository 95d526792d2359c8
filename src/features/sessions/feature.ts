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
      () => import("./send.ts"),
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
    resume: {
      order: 30,
      args: "[session-id]",
      description: "Go back to an earlier session",
      details: "The page lists the 1,000 latest sessions, each with its outcome, branch and last message.",
    },
    rename: { order: 40, args: "<name>", description: "Name this session" },
    "add-dir": {
      order: 50,
      args: "<dir>",
      description: "Make another folder part of the work",
      details: "It counts from the next run on.",
    },
    compact: {
      order: 110,
      args: "[focus]",
      description: "Summarise older history to make room",
      details: "The summary keeps what you name as the focus.",
    },
    history: {
      order: 130,
      tabGroup: "conversation",
      aliases: ["tree"],
      description: "Go back, branch or fork",
      details: "The page shows the session as a tree, in which you can also edit an earlier message.",
    },
    context: {
      order: 140,
      tabGroup: "conversation",
      description: "Show what fills the model's window",
      details: "The page shows the share of each tool and of each part of the prompt.",
    },
    usage: {
      order: 150,
      tabGroup: "conversation",
      description: "Show this session's tokens and cost",
      details: "The page shows them by model and by run.",
    },
    copy: { order: 350, description: "Copy the last answer" },
    export: {
      order: 360,
      args: "[file]",
      description: "Save the session as .md, .html or .jsonl",
      details: "It never overwrites a file.",
    },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
