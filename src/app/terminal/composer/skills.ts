import { completeName } from "../../../protocol/commands.ts";
import type { Part } from "../../../ui/terminal/context.ts";
import { placeOf } from "../routes.ts";

/** Enter chooses from an open palette, so it stays shut for a price, a variable and a shell command. */
export const mountSkillPalette: Part = (context) =>
  context.addCompletions("$", async (typed) => {
    if (/^(\d|[A-Z_][A-Z\d_]*$)/.test(typed) || context.draft.startsWith("!")) return [];
    const { skills } = await context.client.call("skills.list", placeOf(context));
    return completeName(typed, skills).map(({ name, description }) => ({
      value: `$${name}`,
      label: `$${name}`,
      description,
    }));
  });
