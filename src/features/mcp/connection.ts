/** A server as runs use it: started on first use, and again after it has failed. */
import {
  type Client,
  InsufficientScopeError,
  ProtocolError,
  type RequestOptions,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  UnauthorizedError,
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
import { CALL_SECONDS, LONGEST_CALL_SECONDS } from "./limits.ts";
import { Link } from "./link.ts";
import { running } from "./running.ts";
import type { Server } from "./servers.ts";
import { hasOwnKey } from "./spec.ts";

const MAX_REASON_CHARS = 1_000;
/** A server on another machine cannot change the workspace. */
const THIS_MACHINE = /^((.*\.)?localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/;

type Work<T> = (session: { client: Client; link: Link; options: RequestOptions }) => Promise<T>;

export function connectionTo(server: Server, site: ProjectContext, { plan = false } = {}): Connection {
  const { item, spec, key } = server;
  const usual = item?.sandboxed ? "workspace" : "unconfined";
  // Plan mode starts none that could write. It only lists what a server offers, for which a running one will do.
  const mustRead = plan && spec.transport === "stdio" && !running.connections.get(`${key} ${usual}`)?.isRunning;
  const scope = mustRead ? "read" : usual;
  return running.connections.getOrInsertComputed(`${key} ${scope}`, () => new Connection(server, site, scope));
}

export class Connection {
  /** How its latest use failed, if it did. */
  failure: { text: string; needsLogin: boolean } | undefined;
  #link: Link | undefined;
  #users = 0;
  readonly #closing = new Set<Promise<void>>();
  readonly #watchers = new Set<Watcher>();

  constructor(
    readonly server: Server,
    readonly site: ProjectContext,
    private readonly scope: Program["scope"],
  ) {}

  get isBusy() {
    return this.#users > 0;
  }

  get isRunning() {
    return !!this.#link && !this.#link.ended.aborted;
  }

  /** The server's own error is thrown as it is. Any other failure ends the server, and says so. */
  async use<T>(signal: AbortSignal, work: Work<T>): Promise<T> {
    const wasRunning = this.isRunning;
    const link = this.#open();
    const timeout = (this.server.spec.timeout ?? CALL_SECONDS) * 1000;
    const options = { signal, timeout, resetTimeoutOnProgress: true, maxTotalTimeout: LONGEST_CALL_SECONDS * 1000 };
    let client: Client | undefined;
    this.#users++;
    try {
      client = await unlessAborted(link.client, signal);
      this.failure = undefined;
      return await work({ client, link, options });
    } catch (error) {
      signal.throwIfAborted();
      if (client && error instanceof ProtocolError) throw error;
      this.#end(link);
      // The server has forgotten the session, so it did nothing with the request.
      if (wasRunning && error instanceof SdkHttpError && isSessionGone(error)) return await this.use(signal, work);
      this.failure = this.#explain(error, link);
      throw new Error(this.failure.text);
    } finally {
      this.#users--;
    }
  }

  /** For the time of one call. While two overlap, nothing shows which of them a change is for. */
  async watch(run: Run): Promise<AsyncDisposable> {
    const { spec } = this.server;
    const isFarAway = spec.transport !== "stdio" && !THIS_MACHINE.test(new URL(spec.url).hostname);
    const isAlone = this.#watchers.size === 0 && run.config.workspaceRoot === this.site.boundary.root;
    const watcher = await watchWork(run, {
      isSupervised: isFarAway || (isAlone && (await isSupervised(this.scope, run.services))),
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
    if (this.#link) this.#end(this.#link);
    await Promise.all(this.#closing);
  }

  #open(): Link {
    if (this.#link && this.isRunning) return this.#link;
    const link = new Link(this.server, this.scope, this.site, async (change, otherNames) => {
      if (this.#watchers.size === 1) await this.#watchers.values().next().value?.onChange(change, otherNames);
    });
    // Whoever started it may have stopped waiting.
    link.client.catch(() => this.#end(link));
    this.#link = link;
    return link;
  }

  #end(link: Link) {
    if (this.#link !== link) return;
    this.#link = undefined;
    const closing = link.close().finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }

  #explain(error: unknown, link: Link) {
    const { name, spec } = this.server;
    const isUnauthorised =
      error instanceof UnauthorizedError ||
      error instanceof InsufficientScopeError ||
      (error instanceof SdkHttpError && error.status === 401);
    if (isUnauthorised && spec.transport !== "stdio" && !hasOwnKey(spec)) {
      const text = `The MCP server ${name} wants the person to sign in, with: xagent mcp login ${quoted(name)}`;
      return { text, needsLogin: true };
    }
    const why = this.site.services.redactor.maskOwn(link.fault ?? this.#cause(error));
    const text = `The MCP server ${name} failed: ${cutEnd(why, MAX_REASON_CHARS).replace(/\.$/, "")}. The next use starts it afresh.`;
    return { text: text + this.#sandboxHint() + link.exitWarnings, needsLogin: false };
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
