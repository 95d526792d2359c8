import type { Feature } from "../../runtime/feature.ts";
import { checklistWriteTool } from "./checklist-write.ts";
import { finishTool } from "./finish.ts";
import { holdWhileOpen } from "./hold.ts";

export const checklist = {
  id: "checklist",
  tools: [checklistWriteTool, finishTool],
  beforeStop: holdWhileOpen,
} satisfies Feature;
