import * as z from "zod";
import { TrustItem } from "../../protocol/trust.ts";

export const McpServer = z.object({
  name: z.string(),
  source: z.enum(["home", "plugin", "project", "client"]),
  path: z.string().nullable().describe("The file that declares it."),
  transport: z.enum(["stdio", "http", "sse"]),
  target: z.string().describe("Its command or URL, as written."),
  state: z
    .enum(["idle", "running", "failed", "needs_login", "untrusted", "disabled", "replaced"])
    .describe("`running`, `failed` and `needs_login` are as this process last found it."),
  problem: z.string().nullable(),
  signedIn: z.boolean(),
  trust: TrustItem.nullable().describe("Null for the person's own, which need none."),
});
export type McpServer = z.infer<typeof McpServer>;
