/** Encodes a request as JSON that every service accepts, whatever a model or a tool wrote. */

import { parseJsonObject } from "../lib/json.ts";
import type { Message } from "../protocol/conversation.ts";
import { ProviderError } from "./model.ts";

/** Four times what Anthropic takes. Only images can bring a request near it. */
const MAX_REQUEST_BYTES = 128 * 1024 * 1024;

/** All that a request holds but its settings: fields that never change, then a list that grows. */
export interface Layout {
  fields: object;
  list: string;
  /** What the list begins with, before any message. */
  opening?: object[];
}

/**
 * The bytes of one conversation's requests. Each message is encoded once, and a request is a view of the buffer, so a
 * step costs the same however long the history is.
 */
export class RequestBody {
  /** It grows in place. Copying into ever larger buffers would leave the old ones to the collector. */
  readonly #buffer = new ArrayBuffer(0, { maxByteLength: MAX_REQUEST_BYTES });
  #length = 0;
  #written: { message: Message; end: number }[] = [];
  readonly #listStart: number;
  readonly #messagesStart: number;

  constructor(
    { fields, list, opening = [] }: Layout,
    private readonly encode: (message: Message) => object[],
  ) {
    this.#append(toJson({ ...fields, [list]: [] }).slice(0, -"]}".length));
    this.#listStart = this.#length;
    this.#appendItems(opening);
    this.#messagesStart = this.#length;
  }

  /** The result is good until the next call. */
  bytes(messages: readonly Message[], settings: { model: string }): Uint8Array {
    const firstChanged = this.#written.findIndex(({ message }, index) => message !== messages[index]);
    if (firstChanged >= 0) this.#written.length = firstChanged;
    this.#length = this.#written.at(-1)?.end ?? this.#messagesStart;

    for (const message of messages.slice(this.#written.length)) {
      this.#appendItems(this.encode(message));
      this.#written.push({ message, end: this.#length });
    }
    this.#append(`],${toJson(settings).slice("{".length)}`);
    return new Uint8Array(this.#buffer, 0, this.#length);
  }

  #appendItems(items: object[]) {
    for (const item of items) this.#append((this.#length > this.#listStart ? "," : "") + toJson(item));
  }

  #append(text: string) {
    const size = Buffer.byteLength(text);
    const end = this.#length + size;
    if (end > MAX_REQUEST_BYTES) {
      throw new ProviderError("context_overflow", "The request is over 128 MiB. Send fewer or smaller attachments.");
    }
    if (end > this.#buffer.byteLength) this.#buffer.resize(end);
    Buffer.from(this.#buffer, this.#length, size).write(text);
    this.#length = end;
  }
}

/** Adds a provider's `body` as a JSON merge patch: objects are merged, and null removes a field. */
export function withExtraBody<Fields extends object>(fields: Fields, extra: object = {}): Fields {
  const isObject = (value: unknown): value is object => typeof value === "object" && !!value && !Array.isArray(value);
  const patched = Object.entries(extra).map(([name, value]) => {
    const before: unknown = Reflect.get(fields, name);
    return [name, isObject(value) ? withExtraBody(isObject(before) ? before : {}, value) : (value ?? undefined)];
  });
  return { ...fields, ...Object.fromEntries(patched) };
}

/** An escaped backslash is matched too, so that it is not taken for the start of an escape. */
const BACKSLASH_OR_SURROGATE = /\\\\|\\ud[89a-f][\da-f]{2}/g;

/** Services refuse a lone surrogate, which is the only kind that `stringify` writes as an escape. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  if (!json.includes("\\ud")) return json;
  return json.replace(BACKSLASH_OR_SURROGATE, (found) => (found === "\\\\" ? found : "\ufffd"));
}

/** A call must be replayed with an object, so arguments that were not one are wrapped. */
export function argumentsObject(json: string): unknown {
  return objectIn(decodedOnce(json)) ?? { invalid_json: json };
}

/** As the model wrote them where possible, since a local server's cache holds those very tokens. */
export function argumentsText(json: string): string {
  const text = decodedOnce(json);
  const isSound = text.trim() && !/\\ud[89a-f]/i.test(text) && objectIn(text);
  return isSound ? text : toJson(argumentsObject(json));
}

/** Some models encode the arguments twice. Replayed that way, they would teach the model to go on doing so. */
function decodedOnce(json: string): string {
  if (!/^\s*"\s*\{/.test(json)) return json;
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}

function objectIn(json: string): object | undefined {
  try {
    return parseJsonObject(json);
  } catch {
    return undefined;
  }
}
