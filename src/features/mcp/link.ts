/** One life of a server: from its start or first request until it is closed or fails. */
import {
  Client,
  ProtocolError,
  type RequestOptions,
  SdkHttpError,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from "@modelcontextprotocol/client";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";
import { version } from "../../lib/version.ts";
import { unlessAborted, withinTime } from "../../lib/wait.ts";
import type { Program } from "../../runtime/program.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import type { Watcher } from "../undo/index.ts";
import { httpTransport } from "./http.ts";
import { LONGEST_CALL_SECONDS, START_SECONDS } from "./limits.ts";
import type { Server } from "./servers.ts";
import { programOf, StdioTransport } from "./stdio.ts";

const GOODBYE_MS = 1_000;
const MAX_LIST_PAGES = 500;

export class Link {
  /** Why it ended by itself. */
  fault: string | undefined;
  readonly client: Promise<Client>;
  #transport: Transport | undefined;
  #tools: Tool[] | undefined;
  readonly #ending = new AbortController();
  readonly ended = this.#ending.signal;

  constructor(
    private readonly server: Server,
    private readonly scope: Program["scope"],
    private readonly site: ProjectContext,
    private readonly onChange: Watcher["onChange"],
  ) {
    this.client = this.#connect();
  }

  get exitWarnings(): string {
    return this.#transport instanceof StdioTransport ? this.#transport.exitWarnings : "";
  }

  async tools(options: RequestOptions, { fresh = false } = {}): Promise<Tool[]> {
    const client = await this.client;
    if (fresh || !this.#tools)
      this.#tools = (await client.listTools(undefined, { ...options, cacheMode: "refresh" })).tools;
    return this.#tools;
  }

  async close() {
    this.#ending.abort();
    const transport = this.#transport;
    if (transport instanceof StreamableHTTPClientTransport && !this.fault)
      await unlessAborted(transport.terminateSession(), this.ended, GOODBYE_MS).catch(() => {});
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
      return await this.#shakeHands("legacy");
    } catch (error) {
      const isRefusal = error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
      if (!isRefusal) throw error;
      await this.#transport?.close();
      return this.#shakeHands("auto");
    }
  }

  async #shakeHands(mode: "legacy" | "auto"): Promise<Client> {
    this.ended.throwIfAborted();
    const { server, scope, site } = this;
    const { spec } = server;
    const onFault = (why: string) => {
      this.fault ??= why;
      void this.close();
    };
    this.#transport =
      spec.transport === "stdio"
        ? new StdioTransport(programOf(spec, server, scope, site), site, { onFault, onChange: this.onChange })
        : httpTransport(spec, site.services, onFault);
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
