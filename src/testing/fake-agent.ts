/** An agent with a scripted model and a log in memory: no database, network or process. */
import * as z from "zod";
import { Agent, type AgentHooks } from "../agent/agent.ts";
import type { Ending } from "../agent/budget.ts";
import type { Approvals } from "../agent/gate.ts";
import { loop } from "../agent/loop.ts";
import type { AgentTool, Effect } from "../agent/tool.ts";
import { Redactor } from "../lib/redaction/redactor.ts";
import { type Block, type StoredEntry, textPart } from "../protocol/conversation.ts";
import type { EventBody } from "../protocol/events.ts";
import type { Limits, RunConfig } from "../protocol/run-config.ts";
import type { ModelRequest, Reply } from "../providers/model.ts";
import { resolveLimits } from "../runtime/config.ts";

type Turn = Reply | Error | ((request: ModelRequest) => Reply | Promise<Reply>);

export const reply = (blocks: Block[], stop: Reply["stop"] = "end"): Reply => ({ blocks, stop, usage: null });
export const says = (text: string) => reply([textPart(text)]);
export const callsTools = (...tools: string[]) =>
  reply(tools.map((tool) => ({ type: "call", callId: "", tool, json: "{}" })));

export function fakeTool(name: string, kind: Effect["kind"], run: () => unknown = () => name): AgentTool {
  const effect = () => ({ kind, subject: name });
  return { name, description: name, input: z.object({}), effect, run: async () => ({ text: String(await run()) }) };
}

interface Options {
  turns: Turn[];
  tools?: AgentTool[];
  config?: Partial<RunConfig>;
  limits?: Partial<Limits>;
  hooks?: Partial<AgentHooks>;
  approvals?: Partial<Approvals>;
  contextWindow?: number;
  /** Called as the agent tries to end. */
  onEnd?(): void;
}

export function fakeAgent({ turns, tools = [], contextWindow = 200_000, ...options }: Options) {
  const entries: StoredEntry[] = [];
  const events: EventBody[] = [];
  const requests: ModelRequest[] = [];
  const waiting: string[] = [];
  const delivered: string[] = [];
  let ending: Ending | undefined;

  const agent = new Agent({
    config: {
      model: "fake/model",
      permission: "auto",
      allow: [],
      tools: tools.map(({ name }) => name),
      workspaceRoot: "/work",
      limits: resolveLimits(contextWindow, options.limits),
      ...options.config,
    } as RunConfig,
    model: {
      ref: "fake/model",
      account: null,
      contextWindow,
      maxOutput: 1_000,
      priced: false,
      editTool: "edit",
      whyNoFastMode: null,
      async stream(request) {
        const turn = turns[requests.push({ ...request, messages: [...request.messages] }) - 1];
        if (!turn || turn instanceof Error) throw turn ?? new Error("The script has run out.");
        return typeof turn === "function" ? turn(request) : turn;
      },
    },
    openFallback: async () => undefined,
    tools,
    isWithheld: () => false,
    request: "Go.",
    log: {
      runId: "run",
      transcriptId: "session",
      append(entry) {
        const stored = { ...entry, id: entries.length + 1, runId: "run" };
        entries.push(stored);
        return stored;
      },
      newestFirst: () => entries.toReversed(),
      latestPrefix: () => entries.findLast((entry) => entry.kind === "prefix"),
      cutBefore: (id) => entries.splice(id - 1),
      emit: (event) => events.push(event),
      transaction: (work) => work(),
    },
    inbox: {
      isEmpty: () => waiting.length === 0,
      hasReady: () => waiting.length > 0,
      screen: async () => {},
      delivered: () => delivered,
      take() {
        delivered.push(...waiting);
        return waiting.splice(0).map((text) => ({ text, entry: { kind: "steering", parts: [textPart(text)] } }));
      },
    },
    approvals: {
      ask: () => Promise.reject(new Error("Nobody was expected to be asked.")),
      permission: () => agent.config.permission,
      isRemembered: () => false,
      remember() {},
      ...options.approvals,
    },
    hooks: {
      sections: () => [],
      recap: () => "",
      beforeRequest() {},
      beforeCall: async () => undefined,
      aroundCall: (_, run) => run(),
      beforeStop: async () => undefined,
      ...options.hooks,
    },
    redactor: new Redactor(),
    wasAnswered: false,
    sharedCost: { spentUsd: 0 },
    async end(given) {
      options.onEnd?.();
      ending = given;
      return waiting.length === 0;
    },
  });
  agent.transcript.open("key", () => ({ system: "System.", tools: [] }));
  agent.transcript.append({ kind: "request", parts: [textPart("Go.")] });

  return {
    agent,
    entries,
    requests,
    send: (text: string) => waiting.push(text),
    of: (type: EventBody["type"]) => events.filter((event) => event.type === type),
    run: () => loop(agent).then(() => ending),
  };
}
