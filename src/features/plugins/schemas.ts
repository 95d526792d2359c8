import * as z from "zod";

export const PluginRecord = z.object({
  name: z.string(),
  description: z.string(),
  enabled: z.boolean(),
  source: z
    .enum(["built-in", "folder", "git", "manual", "claude-code"])
    .describe("`manual` was put in `plugins/` by hand. `claude-code` is used where Claude Code installed it."),
  origin: z.string().nullable().describe("The folder or URL that it was added from, or `name@marketplace`."),
  version: z.string().nullable(),
  folder: z.string().nullable(),
  prefix: z.string().nullable(),
  parts: z.array(z.enum(["prompts", "skills", "agents", "hooks", "mcp"])),
  unsupported: z.array(z.string()).describe("Parts that xagent does not use, such as `lspServers`."),
  commands: z.array(z.string()).describe("Those that work now."),
  problems: z.array(z.string()),
});
export type PluginRecord = z.infer<typeof PluginRecord>;
