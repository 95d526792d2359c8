import * as z from "zod";
import { defineTool } from "../../runtime/tool.ts";

const Input = z.object({
  action: z.enum(["list", "search", "read", "write", "remove"]),
  path: z.string().optional(),
  query: z.string().optional(),
  text: z.string().optional(),
  base: z.string().optional(),
});
export type Input = z.infer<typeof Input>;

const load = () => import("./use.ts");

export const wikiTool = defineTool({
  name: "wiki",
  description:
    "Markdown notes with [[links]], kept across sessions. To change one, pass the version you read as `base`.",
  input: Input,
  describe: ({ action = "", query, path = "" }) => ({
    kind: "other",
    verb: "Wiki",
    subject: `${action} ${query || path}`,
  }),
  effect: async (input, { run }) => (await load()).effectOf(input, run),
  preview: async (input, context) => (await load()).preview(input, context),
  run: async (input, context) => (await load()).use(input, context),
});
