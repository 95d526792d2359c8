/** A host for tests: `xagent rpc serve` in a scratch app, spoken to over its stdio. */

import type { EventType, RunEvent } from "../protocol/events.ts";
import type { MethodName, Params, Result } from "../runtime/method-table.ts";
import type { App } from "./app.ts";
import { eventually, ofType, type SpawnOptions } from "./process.ts";

interface Message {
  id?: number | string | null;
  method?: string;
  params?: unknown;
  result?: unknown;
  error?: { code: number; message: string; data: { code: string } };
}

interface HostOptions extends SpawnOptions {
  /** Answers the server's callbacks. What one throws is sent as an error. */
  callbacks?: Record<string, (params: unknown) => unknown>;
}

export function startHost(app: App, { callbacks = {}, ...options }: HostOptions = {}) {
  const server = app.spawn(["rpc", "serve"], { ...options, stdin: "pipe" });
  const stdin = server.child.stdin as Bun.FileSink;
  const messages: Message[] = [];
  const events: RunEvent[] = [];
  const waiting = new Map<Message["id"], (response: Message) => void>();
  let lastId = 0;

  async function write(text: string | Uint8Array) {
    await Promise.all([stdin.write(text), stdin.flush()]);
  }
  const send = (message: Message) => write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

  async function answer({ id, method = "", params }: Message) {
    try {
      await send({ id, result: await callbacks[method]?.(params) });
    } catch (error) {
      await send({ id, error: { code: -32000, message: String(error), data: { code: "host" } } });
    }
  }

  server.onLine((line) => {
    const message: Message = JSON.parse(line);
    messages.push(message);
    if (message.method === "run.event") events.push(message.params as RunEvent);
    else if (message.method === undefined) waiting.get(message.id)?.(message);
    else if (message.id !== undefined) void answer(message);
  });

  /** The whole response, error or not. */
  function request(method: string, params?: unknown): Promise<Message> {
    const id = ++lastId;
    void send({ id, method, params });
    return new Promise((resolve) => waiting.set(id, resolve));
  }

  async function call<Name extends MethodName>(method: Name, params: Params<Name>): Promise<Result<Name>> {
    const { result, error } = await request(method, params);
    if (error) throw new Error(`${error.data.code}: ${error.message}`);
    return result as Result<Name>;
  }

  const start = (params: Partial<Params<"sessions.run">> = {}) =>
    call("sessions.run", { prompt: "Do the task.", cwd: app.repo, ...params });

  return {
    child: server.child,
    ended: server.ended,
    messages,
    events,
    write,
    request,
    call,
    start,
    /** Starts a run and gives its record when it has settled. */
    run: async (params?: Parameters<typeof start>[0]) => call("runs.wait", { runId: (await start(params)).runId }),
    of: <Type extends EventType>(type: Type) => ofType(events, type),
    until: <Type extends EventType>(type: Type, test: (event: RunEvent<Type>) => boolean = () => true) =>
      eventually(() => ofType(events, type).find(test)),
    /** The decision that was requested in that place, counting from 0. */
    decision: async (place = 0) => (await eventually(() => ofType(events, "decision.requested")[place])).decision,
    async close() {
      await stdin.end();
      return server.ended;
    },
  };
}
