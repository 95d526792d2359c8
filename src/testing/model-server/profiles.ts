/** How real services differ from the plain API: what each refuses, and the error that it answers with. */
import type { Api } from "../../providers/model.ts";
import { digest, type StreamEvent } from "./format.ts";
import { errorBody } from "./openai-shared.ts";
import type { HttpFault, SeenRequest } from "./script.ts";

export interface Profile {
  api: Api;
  /** Returns the service's error if it would refuse the request. */
  refuse?(request: SeenRequest, promptTokens: number): HttpFault | false | undefined;
  overflow?(tokens: number, window: number): HttpFault;
  /** The output that is asked for counts against the window. */
  countsOutput?: boolean;
  /** It reports usage without `stream_options`. */
  alwaysReportsUsage?: boolean;
  /** Its answer to too many requests. Any wait that it names is a short one. */
  rateLimit?: HttpFault;
  /** Its answer when no wait can help. */
  spent?: HttpFault;
  /** Rewrites each event of a reply in the service's own way. */
  rewrite?(event: StreamEvent): StreamEvent;
}

const fault = (status: number, message: string, code?: string): HttpFault => ({
  status,
  body: errorBody(status, message, code),
});
const bad = (message: string, code?: string) => fault(400, message, code);
const tooMany = (message: string, code?: string) => fault(429, message, code);

interface ChatMessage {
  role: string;
  content?: unknown;
  reasoning_content?: string;
  tool_call_id?: string;
  tool_calls?: { id: string; extra_content?: { google?: { thought_signature?: string } } }[];
}
type ChatEvent = { choices?: { delta?: Partial<ChatMessage> }[] };

const messagesOf = ({ body }: SeenRequest) => body.messages as ChatMessage[];
const deltaOf = (event: ChatEvent) => event.choices?.[0]?.delta ?? {};

export const outputAskedFor = ({ body }: SeenRequest) => Number(body.max_tokens ?? body.max_completion_tokens ?? 0);

const PLAIN_FIELDS = ["role", "content", "tool_calls", "tool_call_id"];

/** The first field of a message that the plain API does not have. */
const extraField = (request: SeenRequest) =>
  messagesOf(request)
    .flatMap(Object.keys)
    .find((field) => !PLAIN_FIELDS.includes(field));

const google = (code: number, status: string, message: string, details?: object[]): HttpFault => ({
  status: code,
  body: [{ error: { code, message, status, details } }],
});

const geminiQuota = (period: string) =>
  google(429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing details.", [
    { violations: [{ quotaId: `GenerateRequestsPer${period}PerProjectPerModel-FreeTier` }] },
    { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "0.1s" },
  ]);

const gemini: Profile = {
  api: "chat",
  refuse(request) {
    const keyword = /"(exclusiveMinimum|propertyNames|additionalProperties|const)":/.exec(
      JSON.stringify(request.body.tools ?? []),
    )?.[1];
    const invalid = (message: string) => google(400, "INVALID_ARGUMENT", message);
    if (keyword) {
      const where = "'tools[0].function_declarations[0].parameters'";
      return invalid(`Invalid JSON payload received. Unknown name "${keyword}" at ${where}: Cannot find field.`);
    }
    const firstCalls = messagesOf(request).flatMap((message) => message.tool_calls?.[0] ?? []);
    for (const signature of firstCalls.map((call) => call.extra_content?.google?.thought_signature)) {
      if (!signature) return invalid("Function call is missing a thought_signature in functionCall parts.");
      const [, text, check] = signature.split(".");
      if (check !== digest(text) && signature !== "skip_thought_signature_validator") {
        return invalid("Corrupted thought signature.");
      }
    }
    return undefined;
  },
  overflow: (tokens, window) =>
    google(
      400,
      "INVALID_ARGUMENT",
      `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${window}).`,
    ),
  rateLimit: geminiQuota("Minute"),
  spent: geminiQuota("Day"),
  rewrite(event) {
    const [call] = deltaOf(event).tool_calls ?? [];
    if (!call?.id || !("index" in call) || call.index !== 0) return event;
    const text = digest(call.id);
    call.extra_content = { google: { thought_signature: `signed.${text}.${digest(text)}` } };
    return event;
  },
};

const mistralFault = (status: number, message: unknown): HttpFault => ({
  status,
  body: { object: "error", message, type: "invalid_request_error" },
});

/** It has the rules of Mistral's older servers, which are the strictest. */
const mistral: Profile = {
  api: "chat",
  alwaysReportsUsage: true,
  refuse(request) {
    const extra = extraField(request) ?? (request.body.stream_options ? "stream_options" : undefined);
    if (extra) {
      const detail = [{ type: "extra_forbidden", loc: ["body", extra], msg: "Extra inputs are not permitted" }];
      return mistralFault(422, { detail });
    }
    const messages = messagesOf(request);
    for (const [index, { role, content, tool_calls, tool_call_id }] of messages.entries()) {
      if (role === "user" && messages[index - 1]?.role === "tool") {
        return mistralFault(400, "Unexpected role 'user' after role 'tool'");
      }
      const ids = tool_call_id ? [tool_call_id] : (tool_calls ?? []).map((call) => call.id);
      const id = ids.find((id) => !/^[a-zA-Z0-9]{9}$/.test(id));
      if (id) return mistralFault(400, `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`);
      if (tool_calls && content && typeof content === "string") {
        return mistralFault(400, "Assistant message must have either content or tool_calls, but not both.");
      }
    }
    return undefined;
  },
  overflow: (tokens, window) =>
    mistralFault(
      400,
      `Prompt contains ${tokens} tokens and 0 draft tokens, too large for model with ${window} maximum context length`,
    ),
  rateLimit: mistralFault(429, "Service tier capacity exceeded for this model."),
  rewrite(event) {
    const delta = deltaOf(event);
    const { content: text, reasoning_content: thought } = delta;
    delete delta.reasoning_content;
    if (thought) delta.content = [{ type: "thinking", thinking: [{ type: "text", text: thought }] }];
    else if (text) delta.content = [{ type: "text", text }];
    return event;
  },
};

/** As the chat templates of Mistral's models count turns. */
function alternates({ messages }: SeenRequest): boolean {
  const turns = messages.filter(({ role, text, calls, results }) =>
    role === "assistant" ? calls.length === 0 : role === "user" && (text !== "" || results.length === 0),
  );
  return turns.every(({ role }, index) => (role === "user") === (index % 2 === 0));
}

/** With a strict chat template. */
const llamacpp: Profile = {
  api: "chat",
  refuse: (request) =>
    !alternates(request) &&
    fault(
      500,
      "After the optional system message, conversation roles must alternate user and assistant roles except for tool calls and results.",
    ),
  overflow: (n_prompt_tokens, n_ctx) => ({
    status: 400,
    body: {
      error: {
        message: "the request exceeds the available context size",
        type: "exceed_context_size_error",
        n_prompt_tokens,
        n_ctx,
      },
    },
  }),
};

const GROQ_TOKENS_A_MINUTE = 12_000;
const AFFORDABLE_TOKENS = 5_000;

const maximumContext = (tokens: number, window: number) =>
  `This model's maximum context length is ${window} tokens. However, you requested ${tokens} tokens (some in the messages, the rest in the completion).`;

export const PROFILES = {
  /** An organisation that is not verified. */
  openai: {
    api: "responses",
    refuse({ body }) {
      const { summary, effort } = Object(body.reasoning);
      if (effort === "max") {
        const message =
          "Unsupported value: 'max' is not supported with this model. Supported values are: 'none', 'low', 'medium', and 'high'.";
        return { status: 400, body: { error: { message, param: "reasoning.effort", code: "unsupported_value" } } };
      }
      const message = "Your organization must be verified to generate reasoning summaries.";
      return (
        summary && { status: 400, body: { error: { message, param: "reasoning.summary", code: "unsupported_value" } } }
      );
    },
    rateLimit: tooMany(
      "Rate limit reached on tokens per min (TPM): Limit 30000, Used 29000, Requested 4000. Please try again in 100ms.",
    ),
    spent: tooMany(
      "You exceeded your current quota, please check your plan and billing details.",
      "insufficient_quota",
    ),
  },
  anthropic: { api: "anthropic", spent: bad("Your credit balance is too low to access the Anthropic API.") },
  /** Its Messages API, and gateways to it or to Vertex. */
  bedrock: {
    api: "anthropic",
    refuse: ({ body }) => "cache_control" in body && bad("cache_control: Extra inputs are not permitted"),
    overflow: () => bad("Input is too long for requested model."),
    rateLimit: tooMany("Too many tokens, please wait before trying again."),
  },
  azure: {
    api: "chat",
    refuse(request) {
      if ("max_tokens" in request.body) {
        return bad(
          "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        );
      }
      const isLong = messagesOf(request).some(({ tool_calls = [] }) => tool_calls.some(({ id }) => id.length > 40));
      return (
        isLong &&
        bad("Invalid 'messages[2].tool_calls[0].id': string too long. Expected a string with maximum length 40.")
      );
    },
    overflow: (tokens, window) =>
      bad(`Input tokens exceed the configured limit of ${window} tokens. Your messages resulted in ${tokens} tokens.`),
    rateLimit: tooMany(
      "Requests have exceeded token rate limit of your current pricing tier. Please retry after 1 second.",
    ),
  },
  gemini,
  mistral,
  groq: {
    api: "chat",
    refuse(request, promptTokens) {
      const extra = extraField(request);
      if (extra)
        return bad(
          `'messages.2' : for 'role:assistant' the following must be satisfied[property '${extra}' is unsupported]`,
        );
      const requested = promptTokens + outputAskedFor(request);
      const message = `Request too large for model in service tier \`on_demand\` on tokens per minute (TPM): Limit ${GROQ_TOKENS_A_MINUTE}, Requested ${requested}, please reduce your message size and try again.`;
      return requested > GROQ_TOKENS_A_MINUTE && fault(413, message, "rate_limit_exceeded");
    },
    overflow: () => bad("Please reduce the length of the messages or completion."),
    rateLimit: fault(
      413,
      "Rate limit reached on tokens per minute (TPM): Limit 6000, Used 5034, Requested 1443. Please try again in 0.1s.",
      "rate_limit_exceeded",
    ),
  },
  xai: {
    api: "chat",
    refuse: ({ body, model }) =>
      "reasoning_effort" in body && {
        status: 400,
        body: { error: `Model ${model} does not support parameter reasoningEffort.` },
      },
    overflow: (tokens, window) => ({
      status: 400,
      body: { error: `This model's maximum prompt length is ${window} but the request contains ${tokens} tokens.` },
    }),
    spent: {
      status: 403,
      body: { error: "Your team has either used all available credits or reached its monthly spending limit." },
    },
  },
  cerebras: {
    api: "chat",
    overflow: (tokens, window) => ({
      status: 400,
      body: {
        message: `Please reduce the length of the messages or completion. Current length is ${tokens} while limit is ${window}`,
      },
    }),
    rateLimit: { status: 429, body: { message: "Tokens per minute limit exceeded - too many tokens processed." } },
    spent: { status: 402, body: { message: "Payment required to access this resource. Visit your billing tab." } },
  },
  together: {
    api: "chat",
    countsOutput: true,
    overflow: (_, window) =>
      fault(422, `Input validation error: \`inputs\` tokens + \`max_new_tokens\` must be <= ${window}.`),
  },
  fireworks: {
    api: "chat",
    overflow: (tokens, window) => bad(`The prompt is too long: ${tokens}, model maximum context length: ${window}`),
  },
  moonshot: {
    api: "chat",
    countsOutput: true,
    refuse: (request) =>
      messagesOf(request).some((message) => message.tool_calls && !message.reasoning_content) &&
      bad("thinking is enabled but reasoning_content is missing in assistant tool call message at index 2"),
    overflow: (tokens, window) =>
      bad(`Invalid request: Your request exceeded model token limit: ${window} (requested: ${tokens})`),
    spent: tooMany(
      "Your account is suspended, please check your plan and billing details",
      "exceeded_current_quota_error",
    ),
  },
  zai: {
    api: "chat",
    overflow: () => ({ status: 400, body: { code: "1261", message: "Prompt too long" } }),
    rateLimit: tooMany("Rate limit reached for requests", "1302"),
    spent: tooMany("Usage limit reached for 5 hour. Your limit will reset at 2026-09-09 05:38:28", "1308"),
  },
  lmstudio: {
    api: "chat",
    overflow: (tokens, window) => ({
      status: 400,
      body: {
        error: `The number of tokens to keep from the initial prompt is greater than the context length (n_keep: ${tokens} >= n_ctx: ${window}).`,
      },
    }),
  },
  llamacpp,
  "llamacpp-responses": { ...llamacpp, api: "responses" },
  "llamacpp-anthropic": {
    ...llamacpp,
    api: "anthropic",
    // It does not sign its thinking.
    rewrite: (event) =>
      Object(event.delta).signature ? { ...event, delta: { type: "signature_delta", signature: "" } } : event,
  },
  vllm: { api: "chat", countsOutput: true, overflow: (tokens, window) => bad(maximumContext(tokens, window)) },
  /** Often it cuts the prompt instead, and says nothing. */
  ollama: {
    api: "chat",
    refuse: ({ body, model }) => "reasoning_effort" in body && bad(`"${model}" does not support thinking`),
    overflow: () => bad("the prompt is longer than the context length currently available to the model"),
  },
  /** An account with little credit. */
  openrouter: {
    api: "chat",
    countsOutput: true,
    refuse: (request) =>
      outputAskedFor(request) > AFFORDABLE_TOKENS &&
      fault(
        402,
        `This request requires more credits, or fewer max_tokens. You requested up to ${outputAskedFor(request)} tokens, but can only afford ${AFFORDABLE_TOKENS}.`,
      ),
    overflow: (tokens, window) =>
      bad(
        `This endpoint's maximum context length is ${window} tokens. However, you requested about ${tokens} tokens (some of text input, the rest in the output).`,
      ),
    spent: fault(
      402,
      "This request requires more credits, or fewer max_tokens. You requested up to 32000 tokens, but can only afford 222.",
    ),
  },
  /** With the output limit of its older models. */
  deepseek: {
    api: "chat",
    countsOutput: true,
    refuse(request) {
      if (outputAskedFor(request) > 8192)
        return bad("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]");
      const lacks = messagesOf(request).some((message) => message.role === "assistant" && !message.reasoning_content);
      return lacks && bad("The `reasoning_content` in the thinking mode must be passed back to the API.");
    },
    overflow: (tokens, window) => bad(maximumContext(tokens, window)),
    spent: fault(402, "Insufficient Balance"),
  },
  litellm: {
    api: "chat",
    overflow: (tokens, window) =>
      bad(
        `litellm.ContextWindowExceededError: The input (${tokens} tokens) is longer than the model's context length (${window} tokens).`,
      ),
    spent: bad("Budget has been exceeded! Current cost: 10.2, Max budget: 10.0", "budget_exceeded"),
  },
} satisfies Record<string, Profile>;

export type ProfileName = keyof typeof PROFILES;
