import * as z from "zod";
import { defineTool } from "../../runtime/tool.ts";

const WikiInput = z.object({
  action: z.enum(["list", "search", "read", "write", "remove"]),
  path: z.string().optional(),
  query: z.string().optional(),
  text: z.string().optional(),
  base: z.string().optional(),
});

export type WikiInput = z.infer<typeof WikiInput>;

const load = () => import("./tool-actions.ts");

export const wikiTool = defineTool({
  name: "wiki",
  details: "Reads and changes the notes in the Wiki.",
  description:
    "Markdown notes with [[links]], kept across sessions. To change one, pass the version you read as `base`.",
  input: WikiInput,
  describe: ({ action = "", query, path = "" }) => ({
    kind: "other",
    verb: "Wiki",
    subject: `${action} ${query || path}`,
  }),
  effect: async (input, { run }) => (await load()).effectOf(input, run),
  preview: async (input, context) => (await load()).preview(input, context),
  run: async (input, context) => (await load()).runAction(input, context),
});
