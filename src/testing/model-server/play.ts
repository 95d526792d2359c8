/** Turns a script's answer into an HTTP response, faults included. */
import type { ServerResponse } from "node:http";
import { type Reading, type Reply, randomId, type WireFormat } from "./format.ts";
import { promptTokens, tokensOf } from "./rules.ts";
import type { Answer, Turn } from "./script.ts";

const KEEP_ALIVE_MS = 50;
const EVENT_STREAM = { "content-type": "text/event-stream" };

export function sendJson(response: ServerResponse, status: number, body: unknown, headers?: Record<string, string>) {
  response.writeHead(status, { "content-type": "application/json", ...headers });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
}

export async function playAnswer(answer: Answer, reading: Reading, format: WireFormat, response: ServerResponse) {
  if ("hang" in answer) return;
  if ("status" in answer) {
    const { status, message = `Scripted failure ${status}.`, body, headers } = answer;
    return sendJson(response, status, body ?? format.errorBody(status, message), headers);
  }
  if ("events" in answer) {
    response.writeHead(200, EVENT_STREAM).end(answer.events.map(format.frame).join("") + format.trailer);
    return;
  }

  const frames = [...reading.events(fillIn(answer, reading))].slice(0, answer.fault?.afterEvents).map(format.frame);
  if (answer.delayMs) await Bun.sleep(answer.delayMs);
  response.writeHead(200, EVENT_STREAM).flushHeaders();
  for (const piece of answer.chunkDelayMs ? frames : [frames.join("")]) {
    if (response.destroyed) return;
    response.write(piece);
    if (answer.chunkDelayMs) await Bun.sleep(answer.chunkDelayMs);
  }
  finish(answer.fault?.kind, format, response);
}

function finish(fault: NonNullable<Turn["fault"]>["kind"] | undefined, format: WireFormat, response: ServerResponse) {
  switch (fault) {
    case undefined:
      return void response.end(format.trailer);
    case "end":
      return void response.end();
    case "error":
      return void response.end(format.frame(format.errorEvent));
    case "garbage":
      return void response.end("event: content_block_delta\ndata: {not json\n\n");
    case "reset":
      // Only once what came before has been sent.
      return void response.write("\n", () => response.destroy());
    case "silence":
      return;
    case "pings": {
      const timer = setInterval(() => response.write(format.keepAlive), KEEP_ALIVE_MS).unref();
      return void response.on("close", () => clearInterval(timer));
    }
  }
}

function fillIn(turn: Turn, reading: Reading): Reply {
  const { text = "", reasoning = "", chunkChars, stop, reason, servedFast = reading.fastMode } = turn;
  const calls = (turn.calls ?? []).map(({ id = randomId("call"), name, args = {}, rawArgs }) => ({
    id,
    name,
    json: rawArgs ?? JSON.stringify(args),
  }));
  const output = tokensOf([text, reasoning, ...calls.map((call) => call.json)]);
  const usage =
    turn.usage === null ? null : { input: promptTokens(reading), cacheRead: 0, cacheWrite: 0, output, ...turn.usage };
  const chunk = new RegExp(`.{1,${chunkChars ?? ""}}`, "gsu");
  return { text, reasoning, calls, usage, stop, reason, servedFast, chunks: (whole) => whole.match(chunk) ?? [] };
}
