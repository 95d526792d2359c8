/** A gap is something that undo does not cover, with the reason. */
import * as z from "zod";

/** Why an undo leaves something as it is, in words that follow its name. Null where the subject says it all. */
const GAPS = {
  changed_since: "changed since, so left alone",
  not_empty: "holds other files, so left alone",
  no_folder: "its folder is gone, so left alone",
  failed: null,
  uncertain: "someone else may have changed it, so left alone",
  only_copy: "may be the only copy of something that cannot come back, so left alone",
  shared: "also changed by someone else during the run, so goes back only to their version",
  ignored: "ignored by git, and not kept",
  rebuilt: "a dependency, build or cache folder, which undo does not cover",
  tracked: "named like a dependency or build folder, so not kept, but git has its committed files",
  too_large: "its content was too large to keep",
  unreadable: "cannot be read, or its name is not UTF-8",
  special: "a pipe, socket or device",
  moved_in: "moved here from where nothing is kept, so left alone",
  protected: "hidden, or can make git or the agent run a program",
  git: "the repository itself is never touched",
  repository: "a repository that was made, moved or removed, which undo does not reverse",
  lost_outside: "outside the workspace, so what it held was not kept",
  outside: "may have acted outside the workspace",
  unrecorded: null,
} as const;

export type GapReason = keyof typeof GAPS;

export const Gap = z.object({
  reason: z.enum(Object.keys(GAPS) as GapReason[]),
  subject: z
    .string()
    .describe(
      "A path, from the workspace's root or else absolute, a commit, a command or a tool. For `failed` and `unrecorded`, a sentence.",
    ),
});

export type Gap = z.infer<typeof Gap>;

const HARMLESS: GapReason[] = ["rebuilt", "shared", "special", "git", "outside"];

/** Whether the person's work stays changed or lost because of it. */
export const isReal = ({ reason }: Gap) => !HARMLESS.includes(reason);

export const gapLine = ({ reason, subject }: Gap) => (GAPS[reason] ? `${subject}: ${GAPS[reason]}` : subject);
