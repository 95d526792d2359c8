/** /agents: the page of subagent profiles. */

import { basename } from "node:path";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { confirm, type Page, type Row, type RowAction, type ViewerControls } from "../../ui/terminal/page.ts";
import { facts, MARKS, titled } from "../../ui/terminal/page-words.ts";
import type { Profile, ProfileProblem } from "./schemas.ts";

export const mount: Mount = (context) => {
  context.addTab("agents", agentsPage);
};

const SOURCES: Record<Profile["source"], string> = {
  project: "This project",
  claude: "From .claude/agents",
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
    return {
      rows: [
        ...bySource.map((profile) => profileRow(context, profile)),
        ...problems.map((problem) => problemRow(context, problem)),
      ],
    };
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
      ...warnings.map((text) => ({ text, tone: "warning" as const })),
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

const problemRow = (context: TerminalContext, { problem, ...file }: ProfileProblem): Row => ({
  id: file.path,
  group: "Unreadable",
  mark: MARKS.bad,
  label: basename(file.path),
  about: problem,
  actions: [editAction(context, file.path), ...deleteActions(context, file)],
  detail: () => facts({ Problem: problem, File: file.path }),
});

const editAction = (context: TerminalContext, path: string): RowAction => ({
  key: "ctrl+e",
  label: "edit",
  run: () => context.editFile(path),
});

/** Another agent's files are not ours to delete. */
function deleteActions(
  { client, session }: TerminalContext,
  { name, path, source }: Omit<ProfileProblem, "problem">,
): RowAction[] {
  if (!name || (source !== "home" && source !== "project")) return [];
  const run = async (viewer: ViewerControls) => {
    if (!(await confirm(viewer, [{ text: `Delete the profile ${name}?`, tone: "strong" }, path]))) return;
    await client.call("agents.remove", { name, scope: source, cwd: session.workingDirectory });
    viewer.say(`Deleted ${name}.`);
  };
  return [{ key: "ctrl+x", label: "delete", run }];
}

function copyPage({ client, session }: TerminalContext, from: string): Page {
  async function copyTo(viewer: ViewerControls, scope: "home" | "project") {
    let name = from;
    const isCopied = await viewer.ask({
      text: ["A name for the copy", { text: `Enter alone keeps ${from}.`, tone: "muted" }],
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
