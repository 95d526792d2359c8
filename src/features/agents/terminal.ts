/** /agents: the page of subagent profiles. */

import { editAction, type Mount, type TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, RowAction, ViewerControls } from "../../ui/terminal/page.ts";
import { facts, MARKS, muted, problemRow, strong, titled, warning } from "../../ui/terminal/page-words.ts";
import type { Profile, ProfileProblem } from "./schemas.ts";

export const mount: Mount = (context) => context.addTab("agents", agentsPage);

const SOURCES: Record<Profile["source"], string> = {
  project: "This project",
  claude: "From .claude/agents",
  codex: "From .codex/agents",
  home: "Yours",
  plugin: "From plugins",
  variant: "From the variant",
  "built-in": "Built in",
};

const agentsPage = (context: TerminalContext): Page => ({
  title: "Agents",
  async load() {
    const { profiles, problems } = await context.client.call("agents.list", { cwd: context.session.workingDirectory });
    const bySource = Object.keys(SOURCES).flatMap((source) => profiles.filter((profile) => profile.source === source));
    const rows = bySource.map((profile) => profileRow(context, profile));
    return { rows: [...rows, ...problems.map((problem) => unreadableRow(context, problem))] };
  },
});

function profileRow(context: TerminalContext, profile: Profile): Row {
  const { name, description, source, path, warnings } = profile;
  const copy: RowAction = { key: "ctrl+y", label: "copy", run: (viewer) => viewer.open(copyPage(context, name)) };
  return {
    id: name,
    group: SOURCES[source],
    mark: warnings.length > 0 ? MARKS.warning : undefined,
    label: name,
    about: description,
    actions: path ? [editAction(context, path), copy, ...deleteActions(context, { name, path, source })] : [copy],
    detail: () => [
      description,
      ...warnings.map(warning),
      "",
      ...facts({
        Tools: profile.tools ? profile.tools.join(", ") || "none" : "the parent's",
        Without: profile.disallowedTools.join(", "),
        Model: profile.model ?? "the parent's",
        Effort: profile.effort,
        File: path,
      }),
      ...titled("Role", profile.role),
    ],
  };
}

const unreadableRow = (context: TerminalContext, file: ProfileProblem): Row => ({
  ...problemRow(file),
  id: file.path,
  group: "Unreadable",
  actions: [editAction(context, file.path), ...deleteActions(context, file)],
});

/** Another agent's files are not ours to delete. */
function deleteActions({ client, session }: TerminalContext, file: Omit<ProfileProblem, "problem">): RowAction[] {
  const { name, path, source } = file;
  if (!name || (source !== "home" && source !== "project")) return [];
  const confirm = [strong(`Delete the profile ${name}?`), path];
  const run = () => client.call("agents.remove", { name, scope: source, cwd: session.workingDirectory });
  return [{ key: "ctrl+x", label: "delete", confirm, run, done: `Deleted ${name}.` }];
}

function copyPage({ client, session }: TerminalContext, from: string): Page {
  async function copyTo(viewer: ViewerControls, scope: "home" | "project") {
    let name = from;
    const isCopied = await viewer.ask({
      text: ["A name for the copy", muted(`Enter alone keeps ${from}.`)],
      async accept(answer) {
        name = answer.trim().toLowerCase() || from;
        const { path } = await client.call("agents.create", { name, from, scope, cwd: session.workingDirectory });
        viewer.say(`Wrote ${path}`);
      },
    });
    if (isCopied) viewer.back(name);
  }
  const place = (scope: "home" | "project", about: string): Row => ({
    id: scope,
    label: SOURCES[scope],
    about,
    actions: [{ key: "enter", label: "copy here", run: (viewer) => copyTo(viewer, scope) }],
  });
  return {
    title: `Copy ${from}`,
    filter: "none",
    load: () => ({ rows: [place("project", "in .xingular/agents"), place("home", "for every project")] }),
  };
}
