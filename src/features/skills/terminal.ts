/** /skills, and completion of `$name` in the draft. */

import { completeName } from "../../ui/slash-commands.ts";
import { editAction, type Mount, projectParams, type TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, RowAction } from "../../ui/terminal/page.ts";
import { facts, problemRow } from "../../ui/terminal/page-words.ts";
import type { Skill } from "./schemas.ts";

export const mount: Mount = (context) => {
  context.addTab("skills", skillsPage);
  context.addCompletions("$", (typed) => completeSkill(context, typed));
};

const SOURCES: Record<Skill["source"], string> = {
  variant: "From the variant",
  project: "This project",
  home: "Yours",
  plugin: "From plugins",
  "built-in": "Built in",
};

const skillsPage = (context: TerminalContext): Page => ({
  title: "Skills",
  async load() {
    const { skills, problems } = await context.client.call("skills.list", projectParams(context));
    const bySource = Object.keys(SOURCES).flatMap((source) => skills.filter((skill) => skill.source === source));
    return { rows: [...problems.map(problemRow), ...bySource.map((skill) => skillRow(context, skill))] };
  },
});

function skillRow(context: TerminalContext, skill: Skill): Row {
  const { name, description, source, plugin, path, manual, overrides } = skill;
  const use: RowAction = {
    key: "enter",
    label: "use",
    run(viewer) {
      context.draft = `${context.draft.replace(/(?<=\S)$/, " ")}$${name} `;
      viewer.close();
    },
  };
  // A plugin's copy is replaced by its next update, and a variant's version never changes.
  const own = source === "home" || source === "project" ? path : null;
  return {
    id: name,
    group: SOURCES[source],
    label: name,
    about: description,
    note: manual ? "when named" : undefined,
    keywords: plugin ?? undefined,
    actions: own ? [use, editAction(context, own)] : [use],
    detail: () => [
      description,
      "",
      ...facts({
        Used: manual ? `only when you name it, as $${name}` : `when the model chooses, or you name it as $${name}`,
        Plugin: plugin,
        File: path,
        Overrides: overrides.join("\n"),
      }),
    ],
  };
}

/** Enter chooses from an open menu, so it stays closed for a price, a variable and a shell command. */
async function completeSkill(context: TerminalContext, typed: string) {
  if (/^(\d|[A-Z_][A-Z\d_]*$)/.test(typed) || context.draft.startsWith("!")) return [];
  const { skills } = await context.client.call("skills.list", projectParams(context));
  const found = completeName(typed, skills);
  return found.map(({ name, description }) => ({ value: `$${name}`, label: `$${name}`, description }));
}
