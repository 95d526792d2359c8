/** Parameters that several methods take. */
import * as z from "zod";

export const MAX_PROMPT_CHARS = 8_000_000;
export const MAX_ATTACHMENT_BYTES = 32_000_000;

/** A file by its path, a piece of text, or bytes in base64. Whether it is an image is judged by its content. */
export const Attachment = z.union(
  [
    z.strictObject({ path: z.string().min(1) }),
    z.strictObject({ name: z.string().max(1000).optional(), text: z.string().max(MAX_ATTACHMENT_BYTES) }),
    z.strictObject({
      name: z.string().max(1000).optional(),
      mediaType: z.string().optional(),
      data: z.base64().max(Math.ceil(MAX_ATTACHMENT_BYTES / 3) * 4),
    }),
  ],
  "must be { path }, { text, name? } or { data, name?, mediaType? } with data in base64",
);
export type Attachment = z.infer<typeof Attachment>;

export const Prompt = z.string().max(MAX_PROMPT_CHARS).regex(/\S/, "is empty");

/** A session's name: what is left after collapsing whitespace must be one to six words of printable text. */
export const ShortName = z
  .string()
  .max(200)
  .overwrite((name) => name.trim().replace(/\s+/g, " "))
  .refine((name) => name !== "", "must not be empty")
  .refine((name) => !/[\p{Cc}\p{Bidi_Control}]/u.test(name), "must not hold control characters")
  .refine((name) => name.split(" ").length <= 6, "must be at most six words");

export const ProductName = z
  .string()
  .trim()
  .regex(/^\P{Cc}{1,80}$/u, "must be 1 to 80 printable characters");

export const MAX_QUERY_CHARS = 500;

export const searchQuery = () =>
  z.string().trim().min(1, "is empty").max(MAX_QUERY_CHARS).describe("Words that must all be found. It has no syntax.");
