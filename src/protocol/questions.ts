import * as z from "zod";

const SKETCH_ROWS = 24;
const SKETCH_COLUMNS = 80;

/** What is wrong with a sketch, in words that say how to fix it. Only plain ASCII keeps its columns on every screen. */
export function sketchProblem(sketch: string): string | undefined {
  const lines = sketch.split("\n", SKETCH_ROWS + 1);
  if (lines.length > SKETCH_ROWS) return `has more than ${SKETCH_ROWS} lines; draw less`;
  for (const [index, line] of lines.entries()) {
    const odd = /[^ -~]/u.exec(line)?.[0].codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    if (odd)
      return `line ${index + 1} has U+${odd}; use only printable ASCII, with + - | for borders and LF between lines`;
    if (line.length > SKETCH_COLUMNS) return `line ${index + 1} is ${line.length} wide; the most is ${SKETCH_COLUMNS}`;
  }
  return /\S/.test(sketch) ? undefined : "is blank; draw something or leave it out";
}

const label = z.string().trim().min(1).max(200);

const Choice = z.object({
  label,
  description: z.string().max(2_000).optional(),
  uiSketch: z
    .string()
    .superRefine((sketch, context) => {
      const problem = sketchProblem(sketch);
      if (problem) context.addIssue(problem);
    })
    .optional(),
});

const distinct = (items: { label: string }[]) => new Set(items.map(({ label }) => label)).size === items.length;

export const Question = z.object({
  label,
  question: z.string().trim().min(1).max(4_000),
  multi: z.boolean().optional(),
  choices: z.array(Choice).min(2).max(6).refine(distinct, "each needs a label of its own"),
});
export type Question = z.infer<typeof Question>;

export const Questions = z.array(Question).min(1).max(4);
