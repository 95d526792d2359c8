/**
 * The optional parts of a request that some service refuses, and what is sent instead. To cover another, add a row. Fast
 * mode and `store: false` have none: the user chose the one, and relies on the other.
 */
import { Effort, type JsonObject } from "../protocol/run-config.ts";
import type { Learned, Lifetime } from "./memory.ts";
import type { Endpoint, ModelRequest, RequestRejection } from "./model.ts";

interface Adjustment {
  /** Finds the refusal in the error's body. A row that would leave the request as it was is passed over. */
  sign: RegExp;
  /** It ends the sentence "For a week, xagent …". */
  change: string | ((value: Learned) => string);
  /** What to remember, if more than that the row applies. Undefined if the row cannot help. */
  value?(found: RegExpExecArray, rejection: RequestRejection, request: ModelRequest): Learned | undefined;
  /** By default, a week. */
  lifetime?: Lifetime;
  /** The settings to leave out, as `name` or `name.inner`. Without this, the adapter asks `isAdjusted`. */
  drops?: string[];
  /** The services that are known to need it, which get it from the first request. */
  presumed?(endpoint: Endpoint): boolean;
}

/** By the built-in provider's name, or by its host under whatever name the config gives it. */
const service =
  (name: string, host: string) =>
  ({ provider, baseUrl }: Endpoint) =>
    provider === name || URL.parse(baseUrl)?.hostname === host;

export const isOpenAi = service("openai", "api.openai.com");
export const isOpenRouter = service("openrouter", "openrouter.ai");
export const isDeepSeek = service("deepseek", "api.deepseek.com");
const isGemini = service("gemini", "generativelanguage.googleapis.com");
const isMistralApi = service("mistral", "api.mistral.ai");
/** Its rules are in the models' chat templates too, so they hold on any server. */
const isMistral = (endpoint: Endpoint) =>
  isMistralApi(endpoint) || /(mi[sx]|mini|magi|dev|code)s?tral/i.test(endpoint.id);

/** How services say that they do not take a field. */
const NOT_TAKEN =
  /unsupported|not support|n't support|not (permitted|allowed|enabled)|extra_forbidden|unknown (name|param|field|arg)|unrecogni[sz]ed|unexpected (keyword|field|content)|additional properties/i;

/** An error that names the field, and says that it is not taken, in either order. */
const refuses = (field: RegExp) => new RegExp(`^(?=.*(?:${field.source}))(?=.*(?:${NOT_TAKEN.source}))`, "is");

const without = (field: string): Adjustment => ({
  sign: refuses(new RegExp(`\\b${field}\\b`)),
  change: `leaves out ${field}`,
  drops: [field],
});

/** A reply with less room than this could hardly hold one call. */
const MIN_OUTPUT = 1000;

const outputLimit = (
  sign: RegExp,
  lifetime: Lifetime,
  tokens: (figure: number, rejection: RequestRejection) => number,
) => ({
  sign,
  lifetime,
  change: (value: Learned) => `asks for at most ${value} tokens of output`,
  value(found: RegExpExecArray, rejection: RequestRejection, { maxOutput }: ModelRequest) {
    const limit = Math.floor(tokens(Number(found[1]), rejection));
    return limit >= MIN_OUTPUT && limit < maxOutput ? limit : undefined;
  },
});

const OUTPUT_LIMITS = {
  // OpenRouter reserves credit for the whole output. The balance falls with each request, and the user may add to it.
  affordableOutput: outputLimit(/can only afford (\d+)/, "ten minutes", (affordable) => affordable * 0.8),
  // Groq, vLLM and others count the output that is asked for. A fifth is the share that a run gives it.
  outputInWindow: outputLimit(
    /tokens per min|max_(?:new_|completion_)?tokens|in the (?:completion|output)|output tokens|\(requested: /i,
    "an hour",
    (_, { contextWindow = 0 }) => contextWindow / 5,
  ),
  modelOutput: outputLimit(
    /(?:range of max_tokens is \[1, |max_(?:completion_|output_)?tokens\W{0,3} ?(?:must be less than or equal to `?|is too large: \d+\. This model supports at most |\d+ > )|maximum tokens you requested exceeds the model limit of )(\d+)/i,
    "a week",
    (most) => most,
  ),
} satisfies Record<string, Adjustment>;

/** Each effort has its own row, since a model that refuses one may take the others. */
const effortRow = (effort: Effort): Adjustment => ({
  sign: /reasoning[_. ]?effort|output_config|effort (parameter|level)|not support (thinking|reasoning)|think value/i,
  change: (value) => (value === true ? `leaves out the effort ${effort}` : `sends the effort ${value} for ${effort}`),
  value(_, { body }, request) {
    if (request.effort !== effort) return undefined;
    const listed = Effort.options.filter(
      (other) => other !== effort && new RegExp(`["'\`]${other}\\\\?["'\`]`).test(body),
    );
    // To turn reasoning off is further from what was asked than the model's own default is.
    return nearestEffort(effort, listed.length > 1 ? listed.filter((other) => other !== "none") : listed) ?? true;
  },
});

/** The first row that changes the request is tried first. */
const ROWS = {
  ...OUTPUT_LIMITS,
  // Reasoning models on OpenAI and Azure.
  maxCompletionTokens: {
    sign: /use \W{0,2}max_completion_tokens\W{0,2} instead/i,
    change: "sends max_completion_tokens for max_tokens",
    presumed: isOpenAi,
  },
  maxTokens: { sign: refuses(/max_completion_tokens/), change: "sends max_tokens for max_completion_tokens" },
  maxOutputTokens: without("max_output_tokens"),
  // OpenAI, to an organisation that is not verified.
  reasoningSummary: { ...without("reasoning.summary"), sign: /reasoning\.summary|reasoning summaries/i },
  reasoning: { ...without("reasoning"), sign: refuses(/["'`]reasoning\\?["'`]/) },
  encryptedReasoning: { ...without("include"), sign: refuses(/encrypted.content|["'`]include\b/) },
  thinkingDisplay: { ...without("thinking.display"), sign: refuses(/thinking\.(\w+\.)?display/) },
  adaptiveThinking: { ...without("thinking"), sign: /adaptive thinking is not supported|tag 'adaptive' found/i },
  streamOptions: without("stream_options"),
  promptCacheKey: without("prompt_cache_key"),
  // Gateways to Bedrock and Vertex take a mark on a block.
  topLevelCacheMark: { ...without("cache_control"), change: "leaves out the top-level cache_control" },
  cacheMarks: { ...without("cache_control"), change: "leaves out every cache_control" },
  schemaKeywords: {
    sign: /Unknown name .{1,40} at .{0,30}function_declarations/,
    change: "leaves keywords out of the tools' schemas",
  },
  standInSignature: {
    sign: /missing a .?thought_signature/,
    change: "sends Gemini's stand-in for a call that has no signature",
    presumed: isGemini,
  },
  // DeepSeek and Moonshot want it even on a turn that another model made.
  standInReasoning: {
    sign: /reasoning_content.{0,40}(must be passed back|is missing)|missing .?reasoning_content/i,
    change: "sends a placeholder for a turn that has no reasoning",
    presumed: (endpoint) => isDeepSeek(endpoint) || endpoint.id.startsWith("deepseek-"),
  },
  shortCallIds: {
    sign: /with a length of 9|alphanumeric strings with length 9|tool_call(s\[\d+\]\.|_)id\W+string too long/i,
    change: "sends call ids of nine characters",
    presumed: isMistral,
  },
  alternatingRoles: {
    sign: /role 'user' after role 'tool'|roles must alternate/i,
    change: "puts an assistant message between tool results and a user message",
    presumed: isMistral,
  },
  textBesideCalls: { sign: /either content or tool_calls, but not both/, change: "leaves out the text beside calls" },
  reasoningEcho: {
    sign: refuses(/reasoning_(content|details)|["'.]reasoning\\?["']|ThinkChunk/),
    change: "leaves out earlier reasoning",
  },
  unknownFields: { sign: NOT_TAKEN, change: "leaves out the extra fields of earlier replies" },
} satisfies Record<string, Adjustment>;

export const ADJUSTMENTS: Record<string, Adjustment> = {
  ...Object.fromEntries(Effort.options.map((effort) => [`effort ${effort}`, effortRow(effort)])),
  ...ROWS,
};

export const isAdjusted = (endpoint: Endpoint, name: keyof typeof ROWS) =>
  endpoint.memory.get(name) !== undefined || (ADJUSTMENTS[name]?.presumed?.(endpoint) ?? false);

/** With the effort and the output limit that the service takes. */
export function adjustRequest(endpoint: Endpoint, request: ModelRequest): ModelRequest {
  const { memory, efforts, thinking } = endpoint;
  const limits = Object.keys(OUTPUT_LIMITS).map((name) => Number(memory.get(name) ?? Infinity));
  const asked = thinking === "none" ? null : request.effort;
  const instead = memory.get(`effort ${asked}`);
  // A budget can be any size, so it needs no list of efforts.
  const known = asked && efforts && thinking !== "budget" ? nearestEffort(asked, efforts) : asked;
  const effort = instead === undefined ? known : Effort.safeParse(instead).data;
  return { ...request, effort: effort ?? null, maxOutput: Math.min(request.maxOutput, ...limits) };
}

const rank = (effort: Effort) => Effort.options.indexOf(effort);

/** Of two as near, the higher. */
function nearestEffort(asked: Effort, efforts: readonly Effort[]): Effort | undefined {
  const distance = (effort: Effort) => Math.abs(rank(effort) - rank(asked));
  return efforts.toSorted((a, b) => distance(a) - distance(b) || rank(b) - rank(a))[0];
}

export function withoutRefusedSettings<Settings extends object>({ memory }: Endpoint, settings: Settings): Settings {
  const kept = structuredClone(settings);
  const paths = Object.entries(ADJUSTMENTS).flatMap(([name, { drops = [] }]) => (memory.get(name) ? drops : []));
  for (const [field = "", inner] of paths.map((path) => path.split("."))) {
    Reflect.deleteProperty(inner ? Object(Reflect.get(kept, field)) : kept, inner ?? field);
  }
  return kept;
}

/** The keywords of Gemini's Schema type that hold no schema themselves. */
const PLAIN_KEYWORD =
  /^(type|title|description|enum|default|required|pattern|minimum|maximum|(min|max)(Items|Length))$/;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The part of a schema that Gemini takes. A call is still checked against the whole schema before it runs. */
export function plainSchema(schema: unknown): JsonObject {
  if (!isObject(schema)) return {};
  const { properties, items, type, anyOf = schema.oneOf } = schema;
  const plain = Object.fromEntries(Object.entries(schema).filter(([keyword]) => PLAIN_KEYWORD.test(keyword)));
  if (typeof schema.const === "string") plain.enum = [schema.const];
  if (Array.isArray(type)) plain.type = type.find((name) => name !== "null") ?? "null";
  if (items) plain.items = plainSchema(items);
  if (Array.isArray(anyOf)) plain.anyOf = anyOf.map(plainSchema);
  if (isObject(properties)) {
    plain.properties = Object.fromEntries(
      Object.entries(properties).map(([name, value]) => [name, plainSchema(value)]),
    );
  }
  return plain;
}
