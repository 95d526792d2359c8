/** A conversation in no provider's format. Messages are never changed in place, so their encoding can be cached. */
import type { JsonObject } from "./run-config.ts";

interface TextPart {
  type: "text";
  text: string;
}

export interface ImagePart {
  type: "image";
  mediaType: "image/png" | "image/jpeg" | "image/gif" | "image/webp";
  /** Base64. */
  data: string;
}

export type Part = TextPart | ImagePart;

/**
 * Whatever a provider needs to have a block replayed exactly: a signature, an item id, ciphertext. It is passed back
 * only to the model that made it, under the prefix that it was made under. Otherwise reasoning is left out whole.
 */
interface Replayable {
  native?: JsonObject;
}

export interface Call extends Replayable {
  type: "call";
  callId: string;
  tool: string;
  /** The arguments as the model wrote them, which may not be valid JSON. */
  json: string;
}

export type Block = (TextPart & Replayable) | ({ type: "reasoning"; text: string } & Replayable) | Call;

export interface ToolResult {
  callId: string;
  tool: string;
  text: string;
  images: ImagePart[];
  isError: boolean;
}

/** Roles alternate, beginning and ending with the user. `results` answer every call of the message before, in order. */
export type Message =
  | { role: "user"; results: readonly ToolResult[]; parts: readonly Part[] }
  | { role: "assistant"; blocks: readonly Block[] };

interface ToolSpec {
  name: string;
  description: string;
  schema: JsonObject;
}

/** What every request of a session opens with. */
export interface Prefix {
  system: string;
  tools: ToolSpec[];
}

export const textPart = (text: string): TextPart => ({ type: "text", text: text.toWellFormed() });

export const textOf = (pieces: readonly (Part | Block)[]) =>
  pieces.flatMap((piece) => (piece.type === "text" ? [piece.text] : [])).join("\n\n");

export const callsOf = (blocks: readonly Block[]) => blocks.filter((block) => block.type === "call");
