import { invalidRequest } from "../../protocol/errors.ts";
import type { Feature } from "../../runtime/feature.ts";
import instructions from "./instructions.md" with { type: "text" };

let reviewer: typeof import("./reviewer.ts") | undefined;

/** It follows structured output in the list of features, so the replies that it sees fit the schema. */
export const review = {
  id: "review",
  readsRuns: true,
  methods: { reviews: () => import("./methods.ts") },
  subcommands: { review: () => import("./cli.ts") },
  slashCommands: {
    review: {
      order: 165,
      args: "[--base <ref>]",
      description: "Look for faults in a change, with a fresh context",
      details: "The findings are listed on a page.",
      replaceable: true,
    },
  },
  terminal: () => import("./terminal.ts"),
  async configure({ options, previous }) {
    // The change and the findings so far were in the memory of the run that stopped.
    if (previous?.kind === "review")
      throw invalidRequest("A review cannot be continued. Start another with `xagent review`.");
    if (options.special?.kind === "review") reviewer ??= await import("./reviewer.ts");
    return undefined;
  },
  // What the diff leaves out as secret is not read or searched either.
  complete: (config) =>
    config.kind === "review"
      ? Promise.resolve({ ...config, sandbox: { ...config.sandbox, hidesEnvFiles: true } })
      : undefined,
  systemPrompt: ({ kind }) => (kind === "review" ? instructions : ""),
  attach: (run) => (run.config.kind === "review" ? reviewer?.attachReviewer(run) : undefined),
} satisfies Feature;
