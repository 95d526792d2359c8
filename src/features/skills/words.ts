/** How a skill is put to the model. */
import { dirname } from "node:path";
import { cutEnd, head } from "../../lib/text.ts";
import type { LoadedSkill } from "./files.ts";

export const skillLine = ({ name, description }: LoadedSkill) => `- ${name}: ${cutEnd(description, 400)}`;

export function skillText({ name, path, text }: LoadedSkill, chars: number): string {
  const lines = [
    `Skill ${name}.`,
    path && `Its files are in ${dirname(path)}, where its relative paths start.`,
    text.includes("$ARGUMENTS") && path && "$ARGUMENTS stands for what the person asked.",
  ];
  const whole = `${lines.filter(Boolean).join(" ")}\n\n${text}`;
  if (whole.length <= chars) return whole;
  const mark = `\n[Cut to fit.${path ? ` Read the rest in ${path}.` : ""}]`;
  return head(whole, Math.max(0, chars - mark.length)) + mark;
}
