/** `xagent acp`: the Agent Client Protocol on stdio. Each of the editor's requests becomes calls of xagent's methods. */
import { isAbsolute } from "node:path";
import {
  type AgentApp,
  type AgentContext,
  agent,
  type ClientCapabilities,
  type ListSessionsRequest,
  type McpServer,
  MessageTooLargeError,
  methods,
  type NewSessionRequest,
  ndJsonStream,
  PROTOCOL_VERSION,
  RequestError,
} from "@agentclientprotocol/sdk";
import { isFolder } from "../../lib/paths.ts";
import { ERRORS, type ErrorCode, XagentError } from "../../protocol/errors.ts";
import type { Client } from "../../runtime/client.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { writeOut } from "../../ui/output.ts";
import { readWholeBranch } from "../../ui/paging.ts";
import { Panel } from "./panel.ts";
import { Session } from "./session.ts";

const MAX_MESSAGE_MB = 64;

/** Serves until stdin closes or `stopped` resolves. Then live runs settle as `aborted`. */
export async function serve(runtime: Runtime, version: string, stopped: Promise<unknown>) {
  const decoder = new TextDecoder();
  let lastWrite = Promise.resolve();
  const stdout = new WritableStream<Uint8Array>({ write: (line) => (lastWrite = writeOut(decoder.decode(line))) });
  const stream = ndJsonStream(stdout, Bun.stdin.stream(), { maxMessageBytes: MAX_MESSAGE_MB * 1024 * 1024 });
  const connection = buildAgent(runtime, version).connect(stream);

  await Promise.race([connection.closed, stopped]);
  await runtime.close();
  // After a signal the editor is still there. The SDK queues the last answers, and hands them over one at a time.
  for (let written: Promise<void> | undefined; written !== lastWrite; await new Promise(setImmediate)) {
    written = lastWrite;
    await written;
  }
  if (connection.signal.reason instanceof MessageTooLargeError) {
    const advice = "Open the conversation again, and link to large files instead of attaching them.";
    throw new XagentError("invalid_message", `The editor sent a message of over ${MAX_MESSAGE_MB} MB. ${advice}`);
  }
}

const SESSIONS_PER_PAGE = 200;

function buildAgent(runtime: Runtime, version: string): AgentApp {
  const sessions = new Map<string, Session>();
  const client = runtime.connect({ onEvent: (event) => sessions.get(event.sessionId)?.show(event) });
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
  // An editor still asks about a project that has been moved or deleted.
  if (cwd && !isFolder(absolute(cwd))) return { sessions: [], nextCursor: null };
  const page = await client.call("sessions.list", {
    cwd: cwd ? absolute(cwd) : undefined,
    limit: SESSIONS_PER_PAGE,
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
    nextCursor: page.sessions.length === SESSIONS_PER_PAGE ? String(offset + SESSIONS_PER_PAGE) : null,
  };
}

const byName = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

/** The editor's list, in the shape of mcp.json. */
const asMcpServers = (servers: McpServer[]) =>
  Object.fromEntries(
    servers.map((server) => [
      server.name,
      "url" in server
        ? { type: server.type, url: server.url, headers: byName(server.headers) }
        : { command: server.command, args: server.args, env: byName(server.env) },
    ]),
  );

async function attachServers(client: Client, sessionId: string, servers: McpServer[]) {
  try {
    await client.call("mcp.attach", { sessionId, mcpServers: asMcpServers(servers) });
  } catch (error) {
    // The person has turned MCP off, which is no reason to refuse them a session.
    if (!(error instanceof XagentError && error.code === "invalid_config")) throw error;
  }
}

const RESOURCE_NOT_FOUND = -32002;

/** ACP gives its own meanings to the numbers from -32000 down, so xagent's are not used there. */
const NUMBERS: Partial<Record<ErrorCode, number>> = {
  not_found: RESOURCE_NOT_FOUND,
  invalid_params: ERRORS.invalid_params.number,
  invalid_request: ERRORS.invalid_params.number,
};

/** Editors show an error's message, and the SDK would send only "Internal error" for any class but its own. */
const answering =
  <Context, Response>(handle: (context: Context) => Promise<Response>) =>
  async (context: Context) => {
    try {
      return await handle(context);
    } catch (error) {
      if (!(error instanceof XagentError)) throw error;
      throw new RequestError(NUMBERS[error.code] ?? ERRORS.internal.number, error.message, { code: error.code });
    }
  };
