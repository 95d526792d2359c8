import type { Feature } from "../../runtime/feature.ts";
import { sessionNameTool } from "./session-name.ts";

export const sessions = {
  id: "sessions",
  tools: [sessionNameTool],
  methods: { sessions: () => import("./methods.ts") },
} satisfies Feature;
