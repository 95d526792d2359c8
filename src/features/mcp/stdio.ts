/** The SDK's own stdio transport starts the server with no sandbox. This one starts it in the sandbox, or under a supervisor. */
import type { Socket } from "node:net";
import { join, resolve } from "node:path";
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import { messageOf } from "../../lib/errors.ts";
import { makePrivateFolder } from "../../lib/home.ts";
import { expandTilde } from "../../lib/paths.ts";
import { shellWords, tail } from "../../lib/text.ts";
import { type Program, startProgram } from "../../runtime/program.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { userFolders } from "../../sandbox/boundary/policy.ts";
import { trustedPath } from "../../sandbox/boundary/trusted-path.ts";
import type { Process } from "../../sandbox/platform/process.ts";
import { folderVariables, withDataFolder } from "../trust/index.ts";
import type { Watcher } from "../undo/index.ts";
import type { DeclaredServer } from "./servers.ts";
import { FLOODED, MAX_BYTES, MAX_LINES, type StdioSpec } from "./spec.ts";

const KEPT_ERROR_CHARS = 16_000;
const SHOWN_ERROR_CHARS = 1_000;
/** Between the end of its input and SIGTERM. */
const GRACE_MS = 250;

/**
 * Only a project's own server starts in the workspace. There `npx` and `python -m` would prefer the repository's code
 * to the user's, and run it unconfined. A path that starts with a dot is still taken from the workspace.
 */
export function programOf(
  spec: StdioSpec,
  { origin }: DeclaredServer,
  scope: Program["scope"],
  project: ProjectContext,
): Program {
  const { boundary } = project;
  const base = origin?.plugin?.folder ?? boundary.root;
  const startsOutside = spec.cwd === undefined && !origin?.plugin && origin?.source !== "project";
  const cwd = startsOutside
    ? makePrivateFolder(join(boundary.home, "cache", "mcp"))
    : resolve(base, expandTilde(spec.cwd ?? "."));
  const place = (word: string) =>
    startsOutside && /^\.\.?(\/|$)/.test(word) ? resolve(base, word) : expandTilde(word);
  const text = `exec -- ${shellWords([spec.command, ...spec.args].map(place))}`;
  // The user's PATH may lead into the workspace too, as to .venv/bin.
  const needsSafePath = scope === "unconfined" && spec.cwd === undefined && origin?.source !== "project";
  const path = needsSafePath && { PATH: trustedPath(project.services, userFolders(boundary, [])) };
  return {
    text,
    scope,
    cwd,
    env: { ...folderVariables(origin, boundary), ...path, ...spec.env },
    boundary: withDataFolder(origin, boundary),
  };
}

interface Callbacks {
  /** Called once, with the reason, when the server has gone or must go. */
  onFault(why: string): void;
  onChange: Watcher["onChange"];
}

export class StdioTransport implements Transport {
  onclose: Transport["onclose"];
  onmessage: Transport["onmessage"];
  /** By these two the SDK knows a stdio transport, where silence at the newer handshake means an older server. */
  readonly pid = null;
  readonly stderr = null;
  readonly #lines = new ReadBuffer({ maxBufferSize: MAX_BYTES });
  #process: Promise<Process> | undefined;
  #input: Socket | undefined;
  #errors = "";
  #sinceRequest = { bytes: 0, lines: 0 };
  #isClosed = false;

  constructor(
    private readonly program: Program,
    private readonly project: ProjectContext,
    private readonly callbacks: Callbacks,
  ) {}

  get isClosed() {
    return this.#isClosed;
  }

  /** Each handshake calls this. */
  async start() {
    if (this.#process) return;
    this.#process = startProgram(this.program, this.project.services, {
      onInput: (input) => {
        this.#input = input;
      },
      onOutput: (text) => this.#receive(text),
      onErrors: (text) => {
        if (this.#isWithinLimits(text.length, 0)) this.#errors = tail(this.#errors + text, KEPT_ERROR_CHARS);
      },
      onChange: this.callbacks.onChange,
    });
    const { ended } = await this.#process;
    void ended.then((code) => `it exited with code ${code}`, messageOf).then((why) => this.#fail(why));
  }

  async send(message: JSONRPCMessage) {
    if ("method" in message) this.#sinceRequest = { bytes: 0, lines: 0 };
    this.#input?.write(serializeMessage(message));
  }

  async close() {
    if (!this.#isClosed) {
      this.#isClosed = true;
      this.onclose?.();
    }
    const process = await this.#process?.catch(() => undefined);
    this.#input?.end();
    const timer = setTimeout(() => process?.stop(), GRACE_MS);
    await process?.ended.catch(() => {});
    clearTimeout(timer);
  }

  /** The end of its stderr, which is where a server says why it failed. */
  get lastOutput(): string {
    const text = tail(this.project.services.redactor.maskOwn(this.#errors), SHOWN_ERROR_CHARS).trim();
    return text && `\nIts last output:\n${text}`;
  }

  #isWithinLimits(bytes: number, lines: number): boolean {
    this.#sinceRequest.bytes += bytes;
    this.#sinceRequest.lines += lines;
    if (this.#sinceRequest.bytes > MAX_BYTES || this.#sinceRequest.lines > MAX_LINES) this.#fail(FLOODED);
    return !this.#isClosed;
  }

  #receive(text: string) {
    if (!this.#isWithinLimits(Buffer.byteLength(text), text.split("\n").length - 1)) return;
    try {
      this.#lines.append(text);
    } catch {
      return this.#fail(FLOODED);
    }
    for (let message = this.#next(); message; message = this.#next()) this.onmessage?.(message);
  }

  /** Servers do log to stdout, in JSON too. */
  #next(): JSONRPCMessage | null {
    for (;;) {
      try {
        return this.#lines.readMessage();
      } catch {}
    }
  }

  #fail(why: string) {
    if (this.#isClosed) return;
    this.callbacks.onFault(why);
    void this.close();
  }
}
