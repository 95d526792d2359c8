import type { Plan } from "../../../protocol/records.ts";
import type { Permission } from "../../../protocol/run-config.ts";
import { inMode } from "../../../ui/approval-words.ts";
import { clean } from "../../../ui/terminal/lines.ts";
import { Markdown } from "../../../ui/terminal/markdown.ts";
import { MenuCard, type MenuOption, NoteField } from "../../../ui/terminal/menu-card.ts";
import { theme } from "../../../ui/terminal/theme.ts";

interface PlanActions {
  implement(permission: Permission): void;
  revise(request: string): void;
  dismiss(): void;
}

const INVALID = "The reply is not a complete plan, so there is nothing to implement.";

const LOOKS = {
  plan_ready: { title: "Plan ready", color: theme.green, reply: "Revise", placeholder: "what should change" },
  blocked: { title: "Planning is blocked", color: theme.yellow, reply: "Reply", placeholder: "your decision" },
  invalid: { title: "No plan", color: theme.yellow, reply: "Revise", placeholder: "what to ask for" },
};

export function planCard({ outcome, body }: Plan, current: Permission, { implement, revise, dismiss }: PlanActions) {
  const { title, color, reply, placeholder } = LOOKS[outcome];
  const note = new NoteField(placeholder, { leavesCommands: true });
  const sendNote = () => note.text.trim() && revise(note.text.trim());
  const options: MenuOption[] = [
    { label: reply, note, hint: "sends what you type", choose: sendNote },
    { label: "Dismiss", choose: dismiss },
  ];
  const implementing = [...new Set<Permission>([current, "ask", "auto"])].map((permission) => ({
    label: `Implement ${inMode(permission)}`,
    choose: () => implement(permission),
  }));
  if (outcome === "plan_ready") options.unshift(...implementing);
  const draw = (width: number) => new Markdown().lines(clean(body ?? INVALID), width);
  const numbered = options.map((option, index) => ({ ...option, digit: index + 1 }));
  return new MenuCard({ title, color, options: numbered, dismiss, body: draw });
}
