/** A model service on loopback that plays a script, and is as strict about requests as the real ones. */
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import * as z from "zod";
import { anthropic } from "./anthropic.ts";
import { chat } from "./chat.ts";
import { joinTexts, type Reading, Rejection, type WireFormat } from "./format.ts";
import { playAnswer, sendJson } from "./play.ts";
import { outputAskedFor, PROFILES, type Profile, type ProfileName } from "./profiles.ts";
import { responses } from "./responses.ts";
import { checkConversation, checkSurrogates, promptTokens } from "./rules.ts";
import type { Answer, Script, SeenRequest } from "./script.ts";

const FORMATS = [anthropic, responses, chat];

export interface ModelServerOptions {
  script: Script;
  /** The real service to behave as. What only it refuses is no violation, since a client can learn of it only by asking. */
  profile?: ProfileName;
  /** In tokens. A longer request gets that API's overflow error, which is not a violation. */
  contextWindow?: number;
  /** What `/v1/models` lists. */
  models?: string[];
  /** More JSON endpoints, by path. */
  routes?: Record<string, unknown>;
  /** Turn it off for a long run, whose requests would add up to gigabytes. */
  keepRequests?: boolean;
}

export interface ModelServer {
  /** Without `/v1`. */
  url: string;
  requests: SeenRequest[];
  /** Those of them that the script answered. */
  accepted: SeenRequest[];
  /** Each request that a real service would refuse, and each failure of the script. */
  violations: string[];
  /** Replaces the script. */
  play(script: Script): void;
  stop(): void;
}

export function startModelServer(options: ModelServerOptions): ModelServer {
  const { contextWindow = Infinity, models = [], keepRequests = true } = options;
  const routes: Record<string, unknown> = {
    "/v1/models": { object: "list", data: models.map((id) => ({ id, object: "model" })), has_more: false },
    ...options.routes,
  };
  const requests: SeenRequest[] = [];
  const accepted: SeenRequest[] = [];
  const profile: Partial<Profile> = options.profile ? PROFILES[options.profile] : {};
  const violations: string[] = [];
  let nextAnswer = player(options.script);
  let count = 0;

  async function converse(format: WireFormat, incoming: IncomingMessage, response: ServerResponse) {
    // A client that is killed while it sends has broken no rule.
    const raw = await text(incoming).catch(() => undefined);
    if (raw === undefined) return;
    const index = count++;
    try {
      const body: SeenRequest["body"] = JSON.parse(raw);
      const reading = format.read(
        profile.alwaysReportsUsage ? { ...body, stream_options: { include_usage: true } } : body,
      );
      const request = { api: format.api, index, headers: headersOf(incoming), raw, body, ...summarise(reading) };
      if (keepRequests) requests.push(request);

      checkSurrogates(raw);
      checkConversation(reading);
      reading.check();
      const tokens = promptTokens(reading);
      const counted = tokens + (profile.countsOutput ? outputAskedFor(request) : 0);
      const overflow =
        counted > contextWindow &&
        (profile.overflow?.(counted, contextWindow) ?? {
          status: 400,
          body: format.overflowBody(counted, contextWindow),
        });
      const refusal = profile.refuse?.(request, tokens) || overflow;
      if (refusal) return sendJson(response, refusal.status, refusal.body);

      if (keepRequests) accepted.push(request);
      const events: Reading["events"] = (reply) =>
        [...reading.events(reply)].map((event) => profile.rewrite?.(event) ?? event);
      await playAnswer(await nextAnswer(request), { ...reading, events }, format, response);
    } catch (error) {
      const { message, code } = asRejection(error);
      violations.push(`Request ${index} (${format.api}): ${message}`);
      sendJson(response, 400, format.errorBody(400, message, code));
    }
  }

  const server = createServer((incoming, response) => {
    const { pathname } = new URL(incoming.url ?? "/", "http://127.0.0.1");
    const format = FORMATS.find(({ path }) => path === pathname);
    if (format && incoming.method === "POST") return void converse(format, incoming, response);
    if (pathname in routes) return sendJson(response, 200, routes[pathname]);
    sendJson(response, 404, chat.errorBody(404, `Nothing is served at ${pathname}.`));
  }).listen(0, "127.0.0.1");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    accepted,
    violations,
    play(script) {
      nextAnswer = player(script);
    },
    stop() {
      server.closeAllConnections();
      server.close();
    },
  };
}

function player(script: Script): (request: SeenRequest) => Answer | Promise<Answer> {
  if (typeof script === "function") return script;
  let played = 0;
  return () => {
    const answer = script[played++];
    if (!answer) throw new Rejection(`The script ran out after ${script.length} answers.`);
    return answer;
  };
}

function summarise({ model, fastMode, system, tools, messages }: Reading) {
  const fresh = messages.slice(messages.findLastIndex((message) => message.role === "assistant") + 1);
  const results = fresh.flatMap((message) => message.results);
  return {
    model,
    fastMode,
    system,
    tools,
    messages,
    results,
    newText: joinTexts(fresh.map((message) => message.text)),
  };
}

const headersOf = ({ headers }: IncomingMessage) =>
  Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));

function asRejection(error: unknown): Rejection {
  if (error instanceof Rejection) return error;
  if (error instanceof z.ZodError) return new Rejection(z.prettifyError(error));
  return new Rejection(`The request could not be answered: ${error}`);
}
