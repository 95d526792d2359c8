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
  details:
    "Reads and changes the notes in the Wiki. A write is refused as `stale_base` if the note has changed since the version `base`. Plan mode refuses writes, and `sandbox.hide` can hide a folder of notes. A link's target is looked for beside the note, then from the top of the Wiki, then as the end of exactly one path, then as exactly one title, which is a note's first `#` heading. Letter case, `.md`, and the difference between spaces, dashes and underscores do not matter.",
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
