/** What each of the editor's requests becomes in the method table. */
import { isAbsolute } from "node:path";
import {
  type AgentApp,
  type AgentContext,
  agent,
  type ClientCapabilities,
  type ListSessionsRequest,
  methods,
  type NewSessionRequest,
  PROTOCOL_VERSION,
} from "@agentclientprotocol/sdk";
import { XagentError } from "../../protocol/errors.ts";
import type { Client } from "../../runtime/client.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { readWholeBranch } from "../../ui/paging.ts";
import { answering } from "./errors.ts";
import { attachServers } from "./mcp-servers.ts";
import { Panel } from "./panel.ts";
import { Session } from "./session.ts";

const SESSIONS_A_PAGE = 200;

export function buildAgent(harness: Runtime, version: string): AgentApp {
  const sessions = new Map<string, Session>();
  const client = harness.connect({ onEvent: (event) => sessions.get(event.sessionId)?.show(event) });
  let capabilities: ClientCapabilities = {};

  async function open(sessionId: string, { cwd, mcpServers }: NewSessionRequest, editor: AgentContext) {
    await attachServers(client, sessionId, mcpServers);
    const panel = new Panel(editor, capabilities, sessionId);
    const session = sessions.getOrInsertComputed(sessionId, () => new Session(client, panel, cwd));
    session.cwd = cwd;
    return session;
  }

  function opened(sessionId: string): Session {
    const session = sessions.get(sessionId);
    if (session) return session;
    throw new XagentError("not_found", `Session ${sessionId} is not open here. Load it, or start a new one.`);
  }

  const { initialize, session } = methods.agent;
  return agent({ name: "xagent" })
    .onRequest(initialize, ({ params }) => {
      capabilities = params.clientCapabilities ?? {};
      return {
        protocolVersion: PROTOCOL_VERSION,
        agentInfo: { name: "xagent", title: "Xingular Agent", version },
        agentCapabilities: {
          loadSession: true,
          mcpCapabilities: { http: true, sse: true },
          promptCapabilities: { image: true, embeddedContext: true },
          sessionCapabilities: { list: {} },
        },
        authMethods: [],
      };
    })
    .onRequest(
      session.new,
      answering(async ({ params, client: editor }) => {
        const { sessionId } = await client.call("sessions.create", { cwd: absolute(params.cwd) });
        return { sessionId, ...(await announce(await open(sessionId, params, editor))) };
      }),
    )
    .onRequest(
      session.load,
      answering(async ({ params, client: editor }) => {
        absolute(params.cwd);
        const branch = await readWholeBranch(client, params.sessionId);
        const loaded = await open(params.sessionId, params, editor);
        await loaded.replay(branch);
        return announce(loaded);
      }),
    )
    .onRequest(
      session.list,
      answering(({ params }) => listSessions(client, params)),
    )
    .onRequest(
      session.prompt,
      answering(async ({ params, signal }) => {
        return { stopReason: await opened(params.sessionId).prompt(params.prompt, signal) };
      }),
    )
    .onNotification(session.cancel, ({ params }) => sessions.get(params.sessionId)?.cancel())
    .onRequest(
      session.setMode,
      answering(async ({ params }) => void (await opened(params.sessionId).configure("mode", params.modeId))),
    )
    .onRequest(
      session.setConfigOption,
      answering(({ params }) => opened(params.sessionId).configure(params.configId, params.value)),
    );
}

/** The commands follow the response, because an editor may drop what comes before it has learnt the session's id. */
async function announce(session: Session) {
  const settings = await session.settings.open();
  setImmediate(() => session.showCommands({ always: true }));
  return settings;
}

/** An editor starts the agent in a folder of its own choosing, so a relative path would mean nothing. */
function absolute(cwd: string): string {
  if (isAbsolute(cwd)) return cwd;
  throw new XagentError("invalid_params", `cwd: ${cwd} must be an absolute path.`);
}

async function listSessions(client: Client, { cwd, cursor }: ListSessionsRequest) {
  const offset = Number(cursor ?? 0);
  if (!Number.isSafeInteger(offset) || offset < 0) {
    throw new XagentError("invalid_params", "cursor: pass the nextCursor of the page before, or none.");
  }
  const page = await client.call("sessions.list", {
    cwd: cwd ? absolute(cwd) : undefined,
    limit: SESSIONS_A_PAGE,
    offset,
  });
  return {
    // One without a title has had no request: an editor makes a session whenever its panel opens.
    sessions: page.sessions
      .filter(({ title }) => title !== "")
      .map(({ sessionId, workingDirectory, title, updatedAt }) => ({
        sessionId,
        cwd: workingDirectory,
        title,
        updatedAt,
      })),
    nextCursor: page.sessions.length === SESSIONS_A_PAGE ? String(offset + SESSIONS_A_PAGE) : null,
  };
}
