/** How a model's window is shared out. Every limit on what the model is sent follows from here. */
import type { Block, Entry, Part, Prefix } from "../../protocol/conversation.ts";

/** Code runs at about 3.5 bytes a token and prose at 4. Guessing high only makes compaction a little early. */
const BYTES_PER_TOKEN = 3.5;
const IMAGE_TOKENS = 1_600;
const FRAMING_TOKENS = 12;

export const tokensIn = (text: string) => Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);

export const charsFor = (tokens: number) => Math.floor(tokens * BYTES_PER_TOKEN);

export const prefixTokens = ({ system, tools }: Prefix) => tokensIn(system) + tokensIn(JSON.stringify(tools));

export function pieceTokens(piece: Part | Block): number {
  if (piece.type === "image") return IMAGE_TOKENS;
  return piece.type === "call" ? 2 * FRAMING_TOKENS + tokensIn(piece.json) : FRAMING_TOKENS + tokensIn(piece.text);
}

const sum = (pieces: (Part | Block)[]) => pieces.reduce((total, piece) => total + pieceTokens(piece), 0);

export function entryTokens(entry: Entry): number {
  switch (entry.kind) {
    case "request":
    case "steering":
      return sum(entry.parts);
    case "reply":
      return sum(entry.blocks);
    case "result":
      return 2 * FRAMING_TOKENS + tokensIn(entry.text) + sum(entry.images);
    case "note":
    case "sections":
      return FRAMING_TOKENS + tokensIn(entry.text);
    case "compaction":
    case "prefix":
    case "settings":
      return 0;
  }
}

/** About what the system prompt and the tools take. */
const FIXED_TOKENS = 3_200;

export function shareWindow(contextWindow: number, modelMaxOutput: number) {
  const maxOutput = Math.min(modelMaxOutput, Math.floor(contextWindow / 5));
  // Some servers count the output asked for against the window. The twentieth covers errors of estimate.
  const compactAt = contextWindow - maxOutput - Math.ceil(contextWindow / 20);
  const room = Math.max(1_000, compactAt - FIXED_TOKENS);
  const share = (fraction: number, most: number) => Math.min(most, Math.floor(room * fraction));
  return {
    contextWindow,
    maxOutput,
    compactAt,
    keptTokens: share(0.25, 20_000),
    /** The last turn is kept up to this size if the model has not seen its results yet. */
    unseenTokens: share(0.55, 160_000),
    summaryTokens: share(0.15, 4_000),
    checkpointChars: charsFor(share(0.15, 6_000)),
    instructionChars: charsFor(share(0.2, 16_000)),
    resultChars: charsFor(share(0.2, 14_000)),
    /** For all the results of one reply together. */
    replyResultChars: charsFor(share(0.4, 120_000)),
  };
}
export type WindowShares = ReturnType<typeof shareWindow>;
