/** One session with a server: from its start or first request, through the handshake, until it is closed or fails. */
import { rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import {
  type ElicitRequestParams,
  type ElicitResult,
  ProtocolError,
  type RequestOptions,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { makePrivateFolder } from "../../lib/home.ts";
import { unlessAborted, withinTime } from "../../lib/wait.ts";
import type { Program } from "../../runtime/program.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import type { Watcher } from "../undo/index.ts";
import { McpClient } from "./client.ts";
import { httpTransport, isUnauthorised } from "./http.ts";
import type { DeclaredServer } from "./servers.ts";
import { LONGEST_CALL_SECONDS, START_SECONDS, targetOf } from "./spec.ts";
import { programOf, StdioTransport } from "./stdio.ts";

const TERMINATE_MS = 1_000;
/** How long a server gets to answer the newer handshake, before it is sent the older one. */
const PROBE_MS = 3_000;

interface Callbacks {
  onChange: Watcher["onChange"];
  onElicit(request: ElicitRequestParams, withdrawn: AbortSignal): Promise<ElicitResult>;
}

export class ServerSession {
  /** Why it ended by itself. */
  fault: string | undefined;
  readonly client: Promise<McpClient>;
  #transport: Transport | undefined;
  #tools: Tool[] | undefined;
  /** An older server may exit at the newer handshake, which does not end the session. */
  #isProbing = false;
  readonly #abort = new AbortController();
  readonly ended = this.#abort.signal;

  constructor(
    private readonly server: DeclaredServer,
    private readonly scope: Program["scope"],
    private readonly project: ProjectContext,
    private readonly callbacks: Callbacks,
  ) {
    this.client = this.#connect();
  }

  get lastOutput(): string {
    return this.#transport instanceof StdioTransport ? this.#transport.lastOutput : "";
  }

  async tools(options: RequestOptions, { fresh = false } = {}): Promise<Tool[]> {
    const client = await this.client;
    // A newer server does not announce a change. It says how long its list may be cached, and the SDK does that.
    if (fresh || !this.#tools || client.getProtocolEra() === "modern")
      this.#tools = (await client.listTools(undefined, { ...options, cacheMode: fresh ? "refresh" : "use" })).tools;
    const { enabledTools, disabledTools } = this.server.spec;
    return this.#tools.filter(({ name }) => (enabledTools?.includes(name) ?? true) && !disabledTools?.includes(name));
  }

  async close() {
    this.#abort.abort();
    const transport = this.#transport;
    if (transport instanceof StreamableHTTPClientTransport && !this.fault)
      await unlessAborted(transport.terminateSession(), this.ended, TERMINATE_MS).catch(() => {});
    await transport?.close();
  }

  async #connect(): Promise<McpClient> {
    const seconds = this.server.spec.startTimeout ?? this.server.spec.timeout ?? START_SECONDS;
    const client = await withinTime(seconds * 1000, this.ended, (signal) =>
      unlessAborted(this.#negotiate(Math.min(PROBE_MS, (seconds * 1000) / 3)), signal),
    );
    if (!client) throw new Error(`it did not start within ${seconds} s`);
    return client;
  }

  /**
   * Opens with the newer handshake. Most older servers answer it with an error, and the SDK goes on with the older one
   * in the same process. Some stay silent or exit: that costs a wait or a second start, so it is remembered.
   */
  async #negotiate(probeMs: number): Promise<McpClient> {
    const mark = legacyMark(this.server, this.project);
    let client: McpClient | undefined;
    if (this.server.spec.transport !== "sse" && !mark.isSet()) {
      const timer = setTimeout(mark.set, probeMs);
      client = await this.#probe(probeMs).finally(() => clearTimeout(timer));
      if (!client) {
        client = await this.#open("legacy");
        mark.set();
      }
    }
    client ??= await this.#open("legacy");
    if (client.getProtocolEra() === "modern") mark.clear();
    return client;
  }

  /** Undefined if the server must be started or reached again. */
  async #probe(probeMs: number): Promise<McpClient | undefined> {
    this.#isProbing = true;
    try {
      return await this.#open("auto", probeMs);
    } catch (error) {
      if (isUnauthorised(error)) throw error;
      await this.#transport?.close();
      return undefined;
    } finally {
      this.#isProbing = false;
    }
  }

  /** A server that refuses the older handshake speaks only the newer: it was slow to start, or has been upgraded. */
  async #open(mode: "legacy" | "auto", probeMs?: number): Promise<McpClient> {
    try {
      return await this.#handshake(mode, probeMs);
    } catch (error) {
      const isRefusal = error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
      if (!isRefusal) throw error;
      return this.#handshake("auto");
    }
  }

  async #handshake(mode: "legacy" | "auto", probeMs?: number): Promise<McpClient> {
    const timeout = LONGEST_CALL_SECONDS * 1000;
    const client = new McpClient();
    client.setVersionNegotiation({ mode, probe: { timeoutMs: probeMs ?? timeout } });
    client.setRequestHandler("elicitation/create", ({ params }, { mcpReq }) =>
      this.callbacks.onElicit(params, mcpReq.signal),
    );
    client.setNotificationHandler("notifications/tools/list_changed", () => {
      this.#tools = undefined;
    });
    await client.connect(this.#nextTransport(), { timeout });
    return client;
  }

  /** A program that is still running is not started again. */
  #nextTransport(): Transport {
    this.ended.throwIfAborted();
    const { server, scope, project } = this;
    const { spec } = server;
    if (this.#transport instanceof StdioTransport && !this.#transport.isClosed) {
      // Otherwise the SDK would go on passing messages to the client that was refused.
      this.#transport.onmessage = undefined;
      return this.#transport;
    }
    void this.#transport?.close();
    const onFault = (why: string) => {
      if (this.#isProbing) return;
      this.fault ??= why;
      void this.close();
    };
    const { onChange } = this.callbacks;
    this.#transport =
      spec.transport === "stdio"
        ? new StdioTransport(programOf(spec, server, scope, project), project, { onFault, onChange })
        : httpTransport(spec, project.services, onFault);
    return this.#transport;
  }
}

/** After this long the newer handshake is tried again, since the server may have been upgraded. */
const MARK_MS = 30 * 24 * 3_600_000;

/** An empty file that says to open with the older handshake. It only saves time, so a failure to use it is ignored. */
function legacyMark({ spec, origin }: DeclaredServer, { boundary }: ProjectContext) {
  const path = join(boundary.home, "cache", "mcp-legacy", Bun.SHA256.hash(`${origin?.path} ${targetOf(spec)}`, "hex"));
  const quietly =
    <T>(work: () => T) =>
    () => {
      try {
        return work();
      } catch {
        return undefined;
      }
    };
  return {
    isSet: quietly(() => Date.now() - statSync(path).mtimeMs < MARK_MS),
    set: quietly(() => {
      makePrivateFolder(dirname(path));
      writeFileSync(path, "");
    }),
    clear: quietly(() => rmSync(path)),
  };
}
