import type { ToolContext } from "../../runtime/tool.ts";
import { changeAsRead } from "./notebook-edit.ts";
import { allowedPath, shown } from "./paths.ts";
import { assertWritable, asText, contentOf, type Plan, targetAt } from "./plan.ts";
import { type Replacement, replaceText } from "./replace.ts";

export function planEdit(input: Replacement, context: ToolContext): Plan {
  const { run } = context;
  const before = targetAt(allowedPath(context), run);
  assertWritable(before);
  const name = shown(before.path, run);
  const mask = (text: string) => run.services.redactor.maskOwn(text);
  const { bytes, where } = changeAsRead(before.path, asText(contentOf(before), before.path), mask, (text, isOutput) =>
    replaceText(text, input, name, mask, isOutput),
  );
  return { changes: [{ before, bytes }], summary: `Edited ${name}: ${where}.` };
}
