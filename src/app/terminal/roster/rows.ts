import { ProfileColor } from "../../../features/agents/profiles/schemas.ts";
import type { Status } from "../../../protocol/records.ts";
import { plainLine } from "../../../ui/plain.ts";
import { isWorking, type Member } from "../../../ui/roster.ts";
import { cut, pad } from "../../../ui/terminal/lines.ts";
import { type Style, theme } from "../../../ui/terminal/theme.ts";

/** Each state has a shape of its own, for screens with no colour. */
const MARKS: Record<Status, [string, Style]> = {
  running: ["●", theme.blue],
  waiting_for_approval: ["?", theme.orange],
  waiting_for_answer: ["?", theme.orange],
  completed: ["✓", theme.green],
  interrupted: ["■", theme.yellow],
  failed: ["✗", theme.red],
};

/** With more members than `height`, those at work are shown first and the rest are counted. */
export function rosterRows(members: Member[], width: number, height: number): string[] {
  const room = members.length > height ? Math.max(1, height - 1) : height;
  const kept = members.toSorted((a, b) => Number(isWorking(b)) - Number(isWorking(a))).slice(0, room);
  const cells = members
    .filter((member) => kept.includes(member))
    .map((member) => ({
      member,
      name: plainLine(member.profile ?? "subagent", Math.floor(width / 4)),
      title: plainLine(member.title, width),
      tasks: tasksOf(member),
    }));
  const widest = (column: "name" | "title" | "tasks") => Math.max(...cells.map((row) => Bun.stringWidth(row[column])));
  const titleWidth = Math.min(widest("title"), width - widest("name") - widest("tasks") - "  ● ".length - 4);

  const rows = cells.map(({ member, name, title, tasks }) => {
    const [mark, markColor] = MARKS[member.status];
    const color = ProfileColor.safeParse(member.color).data ?? "muted";
    const rest = tasks ? `${pad(cut(title, titleWidth), titleWidth)}  ${theme.muted(tasks)}` : title;
    return cut(`  ${markColor(mark)} ${theme[color](pad(name, widest("name")))}  ${rest}`, width);
  });
  const hidden = members.length - kept.length;
  return hidden > 0 ? [...rows, cut(theme.muted(`    and ${hidden} more in /subagents`), width)] : rows;
}

function tasksOf({ checklist }: Member): string {
  const done = checklist.filter(({ status }) => status === "done").length;
  return checklist.length > 0 ? `${done} of ${checklist.length} tasks` : "";
}
