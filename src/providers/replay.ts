/** The replay provider: a model that plays the turns of a recording. */
import { existsSync } from "node:fs";
import * as z from "zod";
import { newId } from "../lib/ids.ts";
import { checkJson, parseJson, readTextFile, section } from "../lib/json.ts";
import type { Block } from "../protocol/conversation.ts";
import { XagentError } from "../protocol/errors.ts";
import { JsonObject } from "../protocol/run-config.ts";
import { type Model, ProviderError } from "./model.ts";

const Turn = section({
  reasoning: z.string().optional(),
  text: z.string().optional(),
  calls: z.array(section({ name: z.string().min(1), args: JsonObject.default({}) })).default([]),
}).refine(({ text, calls }) => text?.trim() || calls.length > 0, "a turn needs text or calls");

const ReplayFile = z.object({ turns: z.array(Turn).min(1, "there must be at least one") });
export type ReplayFile = z.input<typeof ReplayFile>;

/** A whole object on the first line, and another opening the next. */
const JSON_LINES = /^\s*\{[^\n]*\}[ \t\r]*\n\s*\{/;

function readTurns(path: string) {
  if (!existsSync(path)) {
    throw new XagentError(
      "invalid_config",
      `There is no recording at ${path}. After replay/ comes a path: from the working folder, or as replay//absolute/path.`,
    );
  }
  const text = readTextFile(path);
  const value = JSON_LINES.test(text)
    ? text.split("\n").flatMap((line, index) => (line.trim() ? [parseJson(line, `${path}:${index + 1}`)] : []))
    : parseJson(text, path);
  const isWhole = typeof value === "object" && value !== null && "turns" in value;
  return checkJson(isWhole ? value : { turns: [value].flat() }, ReplayFile, path).turns;
}

/** Plays a file's turns in order, whatever it is asked. The tools, the gate and the sandbox really run. */
export function replayModel(path: string): Model {
  const turns = readTurns(path);
  let played = 0;
  return {
    ref: `replay/${path}`,
    account: null,
    contextWindow: 1_000_000,
    maxOutput: 32_000,
    priced: false,
    editTool: turns.some(({ calls }) => calls.some(({ name }) => name === "apply_patch")) ? "apply_patch" : "edit",
    whyNoFastMode: "A recording has no fast mode.",
    async stream({ onDelta }) {
      const turn = turns[played++];
      if (!turn) {
        const message = `The recording ${path} has no turn ${played}. End it with a turn that has text and no calls.`;
        throw new ProviderError("provider_rejected", message);
      }
      const blocks: Block[] = [];
      for (const type of ["reasoning", "text"] as const) {
        const text = turn[type]?.toWellFormed();
        if (!text) continue;
        onDelta(type, text);
        blocks.push({ type, text });
      }
      for (const { name, args } of turn.calls) {
        blocks.push({ type: "call", callId: newId("call"), tool: name, json: JSON.stringify(args) });
      }
      return { blocks, stop: "end", usage: null };
    },
  };
}
