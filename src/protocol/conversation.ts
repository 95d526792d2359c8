/** A conversation in no provider's format. Messages are never changed in place, so their encoding can be cached. */
import type { CommandOutcome, Refusal, Sender, SessionSettings } from "./records.ts";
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

/** A session is a tree of these. */
export type Entry =
  | { kind: "request" | "steering"; parts: Part[]; from?: Sender | undefined; outcome?: CommandOutcome }
  /** `contextTokens` is the provider's count of the conversation up to and including this reply. */
  | { kind: "reply"; blocks: Block[]; contextTokens: number | null }
  /** `details` and `refusal` are for screens. No provider gets them. */
  | ({ kind: "result"; details?: JsonObject; refusal?: Refusal } & ToolResult)
  /** From xagent to the model, out of the person's sight. */
  | { kind: "note"; text: string }
  /** Dynamic sections that changed. `told` has a hash of each one now in force. */
  | { kind: "sections"; text: string; told: Record<string, string> }
  /** Stands for everything before the entry `keptFrom`, or before itself when that is null. */
  | { kind: "compaction"; summary: string; keptFrom: number | null }
  /** The images of entries before `imagesFrom` are no longer sent. */
  | ({ kind: "prefix"; key: string; imagesFrom?: number | undefined } & Prefix)
  | {
      kind: "settings";
      settings: SessionSettings;
      /** Those that a person chose. The rest are what the last run had. */
      chosen?: ("model" | "effort")[];
    };

export type StoredEntry<Kind extends Entry["kind"] = Entry["kind"]> = Entry & {
  kind: Kind;
  id: number;
  runId: string | null;
  /** Set when the entry holds one of xagent's own keys. A process that reads it later may not know that key. */
  masked?: Entry;
};
