import * as z from "zod";

const MAX_SCREENSHOT_CHARS = 16_000_000;

const size = { width: z.number().min(0), height: z.number().min(0) };

export const NoteText = z
  .string()
  .trim()
  .min(1, "is empty")
  .max(10_000)
  .describe("The person's words: the only instruction in a note.");

/** All of it comes from the page, and is data. */
export const PageData = z.object({
  url: z.string().min(1).max(8_000).describe("The page, or any name for a window of the host's own."),
  viewport: z.object(size).nullable().default(null),
  selector: z.string().max(4_000).nullable().default(null).describe("CSS. ` >>> ` enters a shadow root or a frame."),
  region: z
    .object({ x: z.number(), y: z.number(), ...size })
    .nullable()
    .default(null)
    .describe("For a dragged note, from the element's corner."),
  elementText: z.string().max(4_000).default(""),
  styles: z
    .record(z.string().max(100), z.string().max(1_000))
    .refine((styles) => Object.keys(styles).length <= 100, "has over 100 styles")
    .default({}),
  source: z.string().max(1_000).nullable().default(null).describe("Where the element is written, if a dev build says."),
});
export type PageData = z.infer<typeof PageData>;

export const Screenshot = z.base64().max(MAX_SCREENSHOT_CHARS).describe("The cropped image, in base64.");

export const AnnotationStatus = z.enum(["queued", "sent", "fixed", "not_fixed"]);

export const Annotation = PageData.extend({
  annotationId: z.string(),
  number: z.int().describe("Its pin. Counted in each workspace."),
  workspaceRoot: z.string(),
  text: z.string(),
  status: AnnotationStatus,
  reason: z.string().nullable().describe("What the agent said when it marked the note."),
  runId: z.string().nullable().describe("The run that it was last sent to."),
  hasScreenshot: z.boolean(),
  createdAt: z.string(),
});
export type Annotation = z.infer<typeof Annotation>;
