/** A server as runs use it: its session, the time limits of each use, and what happens when it fails. */
import {
  type ElicitRequestParams,
  type ElicitResult,
  InsufficientScopeError,
  isStrictScopeSuperset,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../lib/errors.ts";
import { cutEnd } from "../../lib/text.ts";
import { unlessAborted } from "../../lib/wait.ts";
import type { Run } from "../../runtime/feature.ts";
import type { Program } from "../../runtime/program.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { isSupervised } from "../../sandbox/supervision.ts";
import { quoted } from "../trust/index.ts";
import { type Watcher, watchWork } from "../undo/index.ts";
import type { McpClient } from "./client.ts";
import type { Elicitation } from "./elicitation.ts";
import { isUnauthorised } from "./http.ts";
import { readLogin } from "./logins.ts";
import { connections } from "./registry.ts";
import type { DeclaredServer } from "./servers.ts";
import { ServerSession } from "./session.ts";
import { CALL_SECONDS, type HttpSpec, hasOwnKey, LONGEST_CALL_SECONDS } from "./spec.ts";

const MAX_REASON_CHARS = 1_000;
/** A server on another machine cannot change the workspace. */
const THIS_MACHINE = /^((.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/;

/** The most that a timer takes. The SDK's timers cannot be paused, so `Timeout` does their work. */
const NEVER_MS = 2 ** 31 - 1;

export interface OpenServer {
  client: McpClient;
  session: ServerSession;
  options: RequestOptions;
  timeout: Timeout;
}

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
  /** The calls that are under way, during which the server may ask the person something. */
  readonly #calls = new Map<Elicitation, Timeout>();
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
  async use<T>(signal: AbortSignal, work: (open: OpenServer) => Promise<T>, elicitation?: Elicitation): Promise<T> {
    const wasRunning = this.isRunning;
    const session = this.#open();
    let client: McpClient | undefined;
    this.#users++;
    try {
      client = await unlessAborted(session.client, signal);
      this.failure = undefined;
      using timeout = new Timeout((this.server.spec.timeout ?? CALL_SECONDS) * 1000);
      if (elicitation) this.#calls.set(elicitation, timeout);
      const options = { signal: AbortSignal.any([signal, timeout.signal]), timeout: NEVER_MS };
      return await work({ client, session, options, timeout });
    } catch (error) {
      signal.throwIfAborted();
      if (client && isBadAnswer(error)) throw error;
      this.#end(session);
      // The server has forgotten the session, so it did nothing with the request.
      if (wasRunning && error instanceof SdkHttpError && isSessionGone(error))
        return await this.use(signal, work, elicitation);
      this.failure = this.#explain(error, session);
      throw new Error(this.failure.text);
    } finally {
      this.#users--;
      if (elicitation) this.#calls.delete(elicitation);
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
    const session = new ServerSession(this.server, this.scope, this.project, {
      onChange: async (change, otherNames) => {
        if (this.#watchers.size === 1) await this.#watchers.values().next().value?.onChange(change, otherNames);
      },
      onElicit: (request, withdrawn) => this.#elicit(request, withdrawn),
    });
    // Whoever started it may have stopped waiting.
    session.client.catch(() => this.#end(session));
    this.#session = session;
    return session;
  }

  /** A request does not say which call it belongs to, and must not be shown in another session. */
  async #elicit(request: ElicitRequestParams, withdrawn: AbortSignal): Promise<ElicitResult> {
    const [only, other] = this.#calls;
    if (only && !other) {
      const [elicitation, timeout] = only;
      return timeout.pausedFor(elicitation.answer(request, AbortSignal.any([withdrawn, timeout.ended])));
    }
    // Its words are left out, since they may be meant for the other session.
    for (const elicitation of this.#calls.keys())
      elicitation.decline({ ...request, message: "a question" }, "another run was calling the server too. Try again");
    return { action: "decline" };
  }

  #end(session: ServerSession) {
    if (this.#session !== session) return;
    this.#session = undefined;
    const closing = session.close().finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }

  #explain(error: unknown, session: ServerSession) {
    const { name, spec } = this.server;
    if (isUnauthorised(error) && spec.transport !== "stdio" && !hasOwnKey(spec)) return this.#explainLogin(error, spec);
    const why = this.project.services.redactor.maskOwn(session.fault ?? this.#cause(error));
    const text = `The MCP server ${name} failed: ${cutEnd(why, MAX_REASON_CHARS).replace(/\.$/, "")}. The next use starts it afresh.`;
    return { text: text + this.#sandboxHint() + session.lastOutput, needsLogin: false };
  }

  #explainLogin(error: unknown, { url }: HttpSpec) {
    const { name } = this.server;
    const scope = error instanceof InsufficientScopeError ? error.requiredScope : undefined;
    const access = scope ? ` for more access (${cutEnd(scope, MAX_REASON_CHARS)})` : "";
    if (scope && !isStrictScopeSuperset(scope, readLogin(this.project.services, url).askedScope)) {
      const text = `The MCP server ${name} asks${access}, which the last sign-in already asked for. The person's account may not have it.`;
      return { text, needsLogin: true };
    }
    const text = `The MCP server ${name} wants the person to sign in${access}, with: xagent mcp login ${quoted(name)}`;
    return { text, needsLogin: true };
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

/** The server is still working: it answered with an error, or with something that cannot be used. */
export const isBadAnswer = (error: unknown): error is Error =>
  error instanceof ProtocolError || (error instanceof SdkError && BAD_ANSWERS.includes(error.code));

const BAD_ANSWERS = [
  SdkErrorCode.InvalidResult,
  SdkErrorCode.UnsupportedResultType,
  SdkErrorCode.CapabilityNotSupported,
  SdkErrorCode.InputRequiredRoundsExceeded,
];

/** Aborts after `ms` with no progress, or at the limit for any call. The time that the person takes does not count. */
class Timeout {
  readonly #expiry = new AbortController();
  readonly signal = this.#expiry.signal;
  readonly #end = new AbortController();
  /** Aborts when the use that it times is over. */
  readonly ended = this.#end.signal;
  #deadline = performance.now() + LONGEST_CALL_SECONDS * 1000;
  #timer: Timer | undefined;
  #pauses = 0;

  constructor(private readonly ms: number) {
    this.restart();
  }

  restart() {
    clearTimeout(this.#timer);
    if (this.#pauses > 0 || this.ended.aborted) return;
    const ms = Math.max(0, Math.min(this.ms, this.#deadline - performance.now()));
    this.#timer = setTimeout(() => this.#expiry.abort(new SdkError(SdkErrorCode.RequestTimeout, "Timed out")), ms);
  }

  async pausedFor<T>(wait: Promise<T>): Promise<T> {
    const since = performance.now();
    this.#pauses++;
    this.restart();
    try {
      return await wait;
    } finally {
      this.#pauses--;
      this.#deadline += performance.now() - since;
      this.restart();
    }
  }

  [Symbol.dispose]() {
    this.#end.abort();
    clearTimeout(this.#timer);
  }
}
