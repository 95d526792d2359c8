import type { SessionMode } from "@agentclientprotocol/sdk";
import type { SessionSettings } from "../../protocol/records.ts";

/** Plan mode belongs to a request, not to a session, so the picker's choice of it is kept here and sent with each. */
export type Choices = SessionSettings & { plan?: boolean };

interface Mode extends SessionMode {
  /** What choosing it changes. The current mode is the first whose settings are all in force. */
  settings: Pick<Choices, "permission" | "plan">;
}

export const MODES: [Mode, ...Mode[]] = [
  {
    id: "ask",
    name: "Ask",
    description: "Asks before each edit and each command that can write.",
    settings: { permission: "ask", plan: false },
  },
  {
    id: "auto",
    name: "Auto",
    description: "Edits and runs commands inside the workspace, and asks for anything beyond it.",
    settings: { permission: "auto", plan: false },
  },
  {
    id: "full",
    name: "Full Permission",
    description: "Never asks, even to work outside the workspace and the sandbox.",
    settings: { permission: "full", plan: false },
  },
  {
    id: "plan",
    name: "Plan",
    description: "Researches and proposes a plan, and can change nothing.",
    // Only the permission is stored, so a session that is loaded later comes back asking.
    settings: { permission: "ask", plan: true },
  },
];

export const modeOf = (inForce: Mode["settings"]) =>
  MODES.find(({ settings }) => Bun.deepMatch(settings, inForce)) ?? MODES[0];
