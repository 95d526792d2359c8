/** A server as runs use it: starting or reaching it, the handshake, and what happens when it fails. */
import {
  Client,
  InsufficientScopeError,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";
import { messageOf } from "../../lib/errors.ts";
import { cutEnd } from "../../lib/text.ts";
import { version } from "../../lib/version.ts";
import { unlessAborted, withinTime } from "../../lib/wait.ts";
import type { Run } from "../../runtime/feature.ts";
import type { Program } from "../../runtime/program.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { isSupervised } from "../../sandbox/supervision.ts";
import { quoted } from "../trust/index.ts";
import { type Watcher, watchWork } from "../undo/index.ts";
import { httpTransport } from "./http.ts";
import { connections } from "./registry.ts";
import type { DeclaredServer } from "./servers.ts";
import { CALL_SECONDS, hasOwnKey, LONGEST_CALL_SECONDS, START_SECONDS } from "./spec.ts";
import { programOf, StdioTransport } from "./stdio.ts";

const MAX_REASON_CHARS = 1_000;
/** A server on another machine cannot change the workspace. */
const THIS_MACHINE = /^((.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/;

type Work<T> = (open: { client: Client; session: ServerSession; options: RequestOptions }) => Promise<T>;

export function connectionTo(server: DeclaredServer, project: ProjectContext, { plan = false } = {}): McpConnection {
  const { item, spec, key } = server;
  const usual = item?.sandboxed ? "workspace" : "unconfined";
  // Plan mode starts no server that could write. It only lists what one offers, so it may use one that is running.
  const isReadOnly = plan && spec.transport === "stdio" && !connections.get(`${key} ${usual}`)?.isRunning;
  const scope = isReadOnly ? "read" : usual;
  return connections.getOrInsertComputed(`${key} ${scope}`, () => new McpConnection(server, project, scope));
}

/** Opens a session on first use, and a new one after that has failed. */
export class McpConnection {
  /** How its latest use failed, if it did. */
  failure: { text: string; needsLogin: boolean } | undefined;
  #session: ServerSession | undefined;
  #users = 0;
  readonly #closing = new Set<Promise<void>>();
  readonly #watchers = new Set<Watcher>();

  constructor(
    readonly server: DeclaredServer,
    readonly project: ProjectContext,
    private readonly scope: Program["scope"],
  ) {}

  get isBusy() {
    return this.#users > 0;
  }

  get isRunning() {
    return !!this.#session && !this.#session.ended.aborted;
  }

  /** The server's own error is thrown as it is. Any other failure ends the server, and says so. */
  async use<T>(signal: AbortSignal, work: Work<T>): Promise<T> {
    const wasRunning = this.isRunning;
    const session = this.#open();
    const timeout = (this.server.spec.timeout ?? CALL_SECONDS) * 1000;
    const options = { signal, timeout, resetTimeoutOnProgress: true, maxTotalTimeout: LONGEST_CALL_SECONDS * 1000 };
    let client: Client | undefined;
    this.#users++;
    try {
      client = await unlessAborted(session.client, signal);
      this.failure = undefined;
      return await work({ client, session, options });
    } catch (error) {
      signal.throwIfAborted();
      if (client && error instanceof ProtocolError) throw error;
      this.#end(session);
      // The server has forgotten the session, so it did nothing with the request.
      if (wasRunning && error instanceof SdkHttpError && isSessionGone(error)) return await this.use(signal, work);
      this.failure = this.#explain(error, session);
      throw new Error(this.failure.text);
    } finally {
      this.#users--;
    }
  }

  /** Records the server's file changes during one call. If two calls overlap, a change cannot be attributed. */
  async watch(run: Run): Promise<AsyncDisposable> {
    const { spec } = this.server;
    const isRemote = spec.transport !== "stdio" && !THIS_MACHINE.test(new URL(spec.url).hostname);
    const isAlone = this.#watchers.size === 0 && run.config.workspaceRoot === this.project.boundary.root;
    const watcher = await watchWork(run, {
      isSupervised: isRemote || (isAlone && (await isSupervised(this.scope, run.services))),
    });
    this.#watchers.add(watcher);
    return {
      [Symbol.asyncDispose]: async () => {
        this.#watchers.delete(watcher);
        await watcher[Symbol.asyncDispose]();
      },
    };
  }

  async close() {
    if (this.#session) this.#end(this.#session);
    await Promise.all(this.#closing);
  }

  #open(): ServerSession {
    if (this.#session && this.isRunning) return this.#session;
    const session = new ServerSession(this.server, this.scope, this.project, async (change, otherNames) => {
      if (this.#watchers.size === 1) await this.#watchers.values().next().value?.onChange(change, otherNames);
    });
    // Whoever started it may have stopped waiting.
    session.client.catch(() => this.#end(session));
    this.#session = session;
    return session;
  }

  #end(session: ServerSession) {
    if (this.#session !== session) return;
    this.#session = undefined;
    const closing = session.close().finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }

  #explain(error: unknown, session: ServerSession) {
    const { name, spec } = this.server;
    const isUnauthorised =
      error instanceof UnauthorizedError ||
      error instanceof InsufficientScopeError ||
      (error instanceof SdkHttpError && error.status === 401);
    if (isUnauthorised && spec.transport !== "stdio" && !hasOwnKey(spec)) {
      const text = `The MCP server ${name} wants the person to sign in, with: xagent mcp login ${quoted(name)}`;
      return { text, needsLogin: true };
    }
    const why = this.project.services.redactor.maskOwn(session.fault ?? this.#cause(error));
    const text = `The MCP server ${name} failed: ${cutEnd(why, MAX_REASON_CHARS).replace(/\.$/, "")}. The next use starts it afresh.`;
    return { text: text + this.#sandboxHint() + session.lastOutput, needsLogin: false };
  }

  #cause(error: unknown): string {
    if (error instanceof SdkHttpError) return `HTTP status ${error.status}. ${error.message}`;
    if (error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout)
      return `it timed out after ${this.server.spec.timeout ?? CALL_SECONDS} s. Its "timeout" setting gives it longer`;
    return messageOf(error);
  }

  #sandboxHint(): string {
    if (this.scope === "unconfined") return "";
    if (this.scope === "read") return " In plan mode servers cannot write or use the network.";
    return ` It runs in the workspace's sandbox; the person can let it out with: xagent trust --unconfined ${quoted(this.server.name)}`;
  }
}

/** The specification says 404. Many servers say 400. */
const isSessionGone = ({ status, message }: SdkHttpError) =>
  status === 404 || (status === 400 && /session/i.test(message));

const TERMINATE_MS = 1_000;
const MAX_LIST_PAGES = 500;

/** One session with a server: from its start or first request until it is closed or fails. */
class ServerSession {
  /** Why it ended by itself. */
  fault: string | undefined;
  readonly client: Promise<Client>;
  #transport: Transport | undefined;
  #tools: Tool[] | undefined;
  readonly #abort = new AbortController();
  readonly ended = this.#abort.signal;

  constructor(
    private readonly server: DeclaredServer,
    private readonly scope: Program["scope"],
    private readonly project: ProjectContext,
    private readonly onChange: Watcher["onChange"],
  ) {
    this.client = this.#connect();
  }

  get lastOutput(): string {
    return this.#transport instanceof StdioTransport ? this.#transport.lastOutput : "";
  }

  async tools(options: RequestOptions, { fresh = false } = {}): Promise<Tool[]> {
    const client = await this.client;
    if (fresh || !this.#tools)
      this.#tools = (await client.listTools(undefined, { ...options, cacheMode: "refresh" })).tools;
    return this.#tools;
  }

  async close() {
    this.#abort.abort();
    const transport = this.#transport;
    if (transport instanceof StreamableHTTPClientTransport && !this.fault)
      await unlessAborted(transport.terminateSession(), this.ended, TERMINATE_MS).catch(() => {});
    await transport?.close();
  }

  async #connect(): Promise<Client> {
    const seconds = this.server.spec.timeout ?? START_SECONDS;
    const client = await withinTime(seconds * 1000, this.ended, (signal) => unlessAborted(this.#negotiate(), signal));
    if (!client) throw new Error(`it did not start within ${seconds} s`);
    return client;
  }

  /** Most servers speak the older handshake, and some exit at any other. One that speaks only the newer refuses it. */
  async #negotiate(): Promise<Client> {
    try {
      return await this.#handshake("legacy");
    } catch (error) {
      const isRefusal = error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
      if (!isRefusal) throw error;
      await this.#transport?.close();
      return this.#handshake("auto");
    }
  }

  async #handshake(mode: "legacy" | "auto"): Promise<Client> {
    this.ended.throwIfAborted();
    const { server, scope, project } = this;
    const { spec } = server;
    const onFault = (why: string) => {
      this.fault ??= why;
      void this.close();
    };
    this.#transport =
      spec.transport === "stdio"
        ? new StdioTransport(programOf(spec, server, scope, project), project, { onFault, onChange: this.onChange })
        : httpTransport(spec, project.services, onFault);
    const client = new Client(
      { name: "xagent", version },
      {
        versionNegotiation: { mode },
        // The default generates code, which the executable forbids.
        jsonSchemaValidator: new CfWorkerJsonSchemaValidator(),
        listMaxPages: MAX_LIST_PAGES,
        // The default is the console, which is the terminal's screen or a protocol's stream.
        logger: {},
      },
    );
    client.setNotificationHandler("notifications/tools/list_changed", () => {
      this.#tools = undefined;
    });
    await client.connect(this.#transport, { timeout: LONGEST_CALL_SECONDS * 1000 });
    return client;
  }
}
