import * as z from "zod";

const SCOPE_RULE = 'has up to 64 of a-z, 0-9, ".", "-" and "_", starts with a letter or digit, and is not "none"';
export const Scope = z.string().regex(/^(?!none$)[a-z0-9][a-z0-9._-]{0,63}$/, SCOPE_RULE);

export const VariantRef = z
  .string()
  .min(1)
  .describe("`scope` for its head, or `scope@version`. A version may be shortened.");

export const VariantVersion = z.object({
  scope: z.string(),
  version: z.string().describe("A hash of the content."),
  parent: z.string().nullable().describe("The scope's head when this was first committed."),
  message: z.string(),
  createdAt: z.string(),
  isHead: z.boolean(),
});
export type VariantVersion = z.infer<typeof VariantVersion>;
