/** /mcp: the page of servers, to test them, sign in and remove them. */

import type { Result } from "../../runtime/method-table.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { inTerminalWords } from "../../ui/terminal/messages.ts";
import { confirm, type Page, type Row, type RowAction, type ViewerControls } from "../../ui/terminal/page.ts";
import { facts, MARKS, problemRow } from "../../ui/terminal/page-words.ts";
import { waitForBrowser } from "../../ui/terminal/sign-in.ts";
import { trustAction, trustDetail } from "../../ui/terminal/trust-actions.ts";
import { describeAccess } from "../../ui/trust-words.ts";
import type { McpServer } from "./schemas.ts";

export const mount: Mount = (context) => {
  context.addTab("mcp", mcpPage);
};

const SOURCES: Record<McpServer["source"], string> = {
  project: "This project",
  home: "Yours",
  plugin: "From plugins",
  client: "From the client",
};

const STATES: Record<McpServer["state"], Pick<Row, "mark" | "note">> = {
  idle: { mark: MARKS.idle, note: "starts on first use" },
  running: { mark: MARKS.good, note: "running" },
  failed: { mark: MARKS.bad, note: "failed" },
  needs_login: { mark: MARKS.warning, note: "needs a sign-in" },
  untrusted: { mark: MARKS.warning, note: "not trusted" },
  disabled: { mark: MARKS.idle, note: "disabled" },
  replaced: { mark: MARKS.idle, note: "replaced" },
};

const projectOf = ({ session }: TerminalContext) => ({ cwd: session.workingDirectory, sessionId: session.sessionId });

const mcpPage = (context: TerminalContext): Page => ({
  title: "MCP",
  isStaleAfter: (event) => event.type === "tool.completed" && event.tool.startsWith("mcp_"),
  async load() {
    const { servers, problems } = await context.client.call("mcp.list", projectOf(context));
    const bySource = Object.keys(SOURCES).flatMap((source) => servers.filter((server) => server.source === source));
    return {
      empty: "There are no MCP servers. In a shell, `xagent mcp add` adds one.",
      rows: [...bySource.map((server) => serverRow(context, server)), ...problems.map(problemRow)],
    };
  },
});

function serverRow(context: TerminalContext, server: McpServer): Row {
  const { name, source, path, transport, target, state, problem, signedIn, trust } = server;
  return {
    id: `${source} ${name}`,
    group: SOURCES[source],
    label: name,
    about: target,
    ...STATES[state],
    actions: actionsOf(context, server),
    detail: () =>
      trust && state === "untrusted"
        ? trustDetail(trust)
        : [
            ...(problem ? [{ text: inTerminalWords(problem), tone: "warning" as const }, ""] : []),
            ...facts({
              [transport === "stdio" ? "Command" : "URL"]: target,
              Transport: transport,
              Access: transport === "stdio" && describeAccess({ sandboxed: trust?.sandboxed ?? false }),
              "Signed in": signedIn && "yes",
              File: path,
            }),
          ],
  };
}

function actionsOf(
  context: TerminalContext,
  { name, source, path, transport, state, signedIn, trust }: McpServer,
): RowAction[] {
  const { client, session } = context;
  const named = { ...projectOf(context), name };
  const isUsable = !["untrusted", "disabled", "replaced"].includes(state);

  async function test(viewer: ViewerControls) {
    viewer.say(`Reaching ${name}…`);
    const { problem, offers } = await client.call("mcp.test", named);
    viewer.say(problem ? `${name} could not be reached.` : `${name} works.`);
    if (!problem) viewer.open(offersPage(name, offers));
  }
  async function signOut(viewer: ViewerControls) {
    await client.call("mcp.logout", named);
    viewer.say(`Deleted the tokens of ${name}.`);
  }
  async function remove(viewer: ViewerControls, scope: "home" | "project") {
    if (!(await confirm(viewer, [{ text: `Remove ${name} from ${path}?`, tone: "strong" }]))) return;
    await client.call("mcp.remove", { cwd: session.workingDirectory, name, scope });
    viewer.say(`Removed ${name}.`);
  }

  const actions: RowAction[] = [];
  if (trust && state === "untrusted") actions.push(trustAction(context, [trust]));
  if (isUsable) actions.push({ key: "enter", label: "test", run: test });
  if (isUsable && signedIn) actions.push({ key: "ctrl+y", label: "sign out", run: signOut });
  else if (isUsable && transport !== "stdio")
    actions.push({ key: "ctrl+y", label: "sign in", run: (viewer) => signIn(context, viewer, name) });
  if (path) actions.push({ key: "ctrl+e", label: "edit", run: () => context.editFile(path) });
  if (source === "home" || source === "project")
    actions.push({ key: "ctrl+x", label: "remove", run: (viewer) => remove(viewer, source) });
  return actions;
}

const offersPage = (title: string, offers: Result<"mcp.test">["offers"]): Page => ({
  title,
  load: () => ({
    empty: "It offers nothing.",
    rows: offers.map(({ kind, name, description }) => ({
      id: `${kind} ${name}`,
      group: { tool: "Tools", resource: "Resources", prompt: "Prompts" }[kind],
      label: name,
      about: description,
      detail: () => [description],
    })),
  }),
});

async function signIn(context: TerminalContext, viewer: ViewerControls, name: string) {
  const { loginId, url } = await context.client.call("mcp.login", { ...projectOf(context), name });
  const finish = (redirectUrl?: string) => context.client.call("mcp.finishLogin", { loginId, redirectUrl });
  if (!(await waitForBrowser(context, viewer, { service: name, url }, finish))) return;
  await context.client.call("mcp.test", { ...projectOf(context), name });
  viewer.say(`Signed in to ${name}.`);
}
