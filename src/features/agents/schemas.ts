import * as z from "zod";
import { Effort } from "../../protocol/run-config.ts";

export const ProfileColor = z.enum(["blue", "green", "yellow", "red", "magenta", "cyan", "orange", "purple"]);
export type ProfileColor = z.infer<typeof ProfileColor>;

export const NAME_RULE = "has up to 64 of a-z, 0-9, - and _, and starts with a letter or digit";
export const ProfileName = z.string().regex(/^[a-z0-9][a-z0-9_-]{0,63}$/, NAME_RULE);
/** A plugin's profile whose name is taken has the plugin's prefix too. */
export const QualifiedName = z.string().regex(/^([\p{L}\p{N}-]+:)?[a-z0-9][a-z0-9_-]{0,63}$/u, NAME_RULE);

/** A role for a subagent. Whatever is null is the parent's. */
export const Profile = z.object({
  name: z.string(),
  description: z.string(),
  color: ProfileColor,
  role: z.string().describe("The file's body."),
  tools: z
    .array(z.string())
    .nullable()
    .describe("An allowlist, in xagent's names. A name that it does not know stays as written, and allows nothing."),
  disallowedTools: z.array(z.string()).describe("Taken away, whatever `tools` says."),
  plugins: z.array(z.string()).nullable().describe("An allowlist of optional features and plugins."),
  variant: z.string().nullable(),
  model: z.string().nullable().describe("An id, provider/id or a family's name."),
  effort: Effort.nullable(),
  source: z.enum(["built-in", "home", "project", "claude", "codex", "plugin", "variant"]),
  path: z.string().nullable(),
  warnings: z.array(z.string()),
});
export type Profile = z.infer<typeof Profile>;

/** A file or folder that gave no profile. */
export const ProfileProblem = z.object({
  path: z.string(),
  problem: z.string(),
  source: Profile.shape.source,
  name: z.string().optional().describe("Set for a file that this name stands for in its source."),
});
export type ProfileProblem = z.infer<typeof ProfileProblem>;

export const ProfileList = z.object({
  profiles: z.array(Profile),
  problems: z.array(ProfileProblem),
  replaced: z.array(z.string()).optional().describe("The files whose name another profile has."),
});
export type ProfileList = z.infer<typeof ProfileList>;
