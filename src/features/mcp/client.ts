/** The SDK refuses a whole result for one odd entry. This client repairs a result before the SDK checks it. */
import { Client, isSpecType, type JSONRPCResponse } from "@modelcontextprotocol/client";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/client/validators/cf-worker";
import * as z from "zod";
import { cutEnd } from "../../lib/text.ts";
import { version } from "../../lib/version.ts";
import { JsonObject } from "../../protocol/run-config.ts";

const MAX_LIST_PAGES = 500;
const MAX_ENTRY_CHARS = 200;

export class McpClient extends Client {
  /** The entries of the server's lists that cannot be used, each with the reason. */
  readonly leftOut: Set<string>;

  constructor() {
    const leftOut = new Set<string>();
    super(
      { name: "xagent", version },
      {
        capabilities: { elicitation: { form: {}, url: {} } },
        // The default generates code, which the executable forbids.
        jsonSchemaValidator: new CfWorkerJsonSchemaValidator(),
        listMaxPages: MAX_LIST_PAGES,
        // The default is the console, which is the terminal's screen or a protocol's stream.
        logger: {
          // Only here does the SDK name a tool that it drops for a header that cannot be sent.
          warn(message: unknown) {
            const [, name, why] = /excluding tool '(.*)' from tools\/list: (.*)/s.exec(String(message)) ?? [];
            if (name) leftOut.add(cutEnd(`the tool ${name}: ${why}`, MAX_ENTRY_CHARS * 2));
          },
        },
      },
    );
    this.leftOut = leftOut;
  }

  /** The SDK calls this after a refused handshake. The session closes the transport, and may first try another. */
  override async close() {}

  protected override _onresponse(response: JSONRPCResponse) {
    if (!("result" in response)) return super._onresponse(response);
    // Many servers write null for a field that they mean to leave out.
    const result = withoutNulls(response.result);
    // The specification says to assume this.
    result.resultType ??= "complete";
    for (const [key, { noun, Entry }] of Object.entries(LISTS)) {
      if (key in response.result) result[key] = this.#usable([result[key] ?? []].flat(), noun, Entry);
    }
    if ("content" in response.result || "structuredContent" in result) {
      const blocks = [result.content ?? []].flat().map(asBlock);
      const { structuredContent } = result;
      const isNew = structuredContent !== undefined && !repeats(structuredContent, blocks);
      result.content = isNew ? [...blocks, textBlock(JSON.stringify(structuredContent))] : blocks;
      delete result.structuredContent;
    }
    super._onresponse({ ...response, result });
  }

  #usable(entries: unknown[], noun: string, Entry: z.ZodType): unknown[] {
    return entries.flatMap((entry) => {
      const { data, error } = Entry.safeParse(entry);
      if (!error) return [data];
      const missing = String(error.issues[0]?.path[0] ?? "name");
      this.leftOut.add(`a ${noun} with no ${missing}: ${cutEnd(JSON.stringify(entry), MAX_ENTRY_CHARS)}`);
      return [];
    });
  }
}

export const withoutNulls = (object: object): Record<string, unknown> =>
  Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null));

// Of each entry, only what xagent uses is kept. Without its outputSchema, a result that breaks it still reaches the
// model, as it should: the call has had its effect by then.

const orNone = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);
const id = z.string().min(1);
const about = { title: orNone(z.string()), description: orNone(z.string()) };

/** Arguments are always an object, whatever the schema says. */
const InputSchema = z
  .looseObject({
    type: z.literal("object").catch("object"),
    $schema: orNone(z.string()),
    properties: orNone(JsonObject),
    required: orNone(z.array(z.string())),
  })
  .catch({ type: "object" });

const PromptArgument = z.object({ name: id, ...about, required: orNone(z.boolean()) });
const PromptArguments = z.array(orNone(PromptArgument)).transform((list) => list.filter(Boolean));

const LISTS = {
  tools: { noun: "tool", Entry: z.object({ name: id, ...about, inputSchema: InputSchema }) },
  resources: { noun: "resource", Entry: z.object({ uri: id, name: z.string().catch(""), ...about }) },
  resourceTemplates: { noun: "resource", Entry: z.object({ uriTemplate: id, name: z.string().catch(""), ...about }) },
  prompts: { noun: "prompt", Entry: z.object({ name: id, ...about, arguments: orNone(PromptArguments) }) },
};

const textBlock = (text: string) => ({ type: "text" as const, text });

/** A block of a kind that is not known is shown as its JSON. */
function asBlock(given: unknown) {
  const block = given && typeof given === "object" ? withoutNulls(given) : given;
  return isSpecType.ContentBlock(block) ? block : textBlock(typeof block === "string" ? block : JSON.stringify(block));
}

/** Whether the blocks already say all that `structured` does. Often they are only a summary of it. */
function repeats(structured: unknown, blocks: ReturnType<typeof asBlock>[]): boolean {
  const texts = blocks.flatMap((block) => (block.type === "text" ? block.text : []));
  const parsed = texts.map((text): unknown => {
    try {
      return JSON.parse(text);
    } catch {
      return text;
    }
  });
  const said = [...texts, ...parsed, texts, parsed, blocks];
  return [structured, Wrapped.safeParse(structured).data].some(
    (value) => value !== undefined && said.some((one) => Bun.deepEquals(one, value)),
  );
}

/** Server libraries put a value that is not an object under one of these keys. */
const Wrapped = z.union([
  z.strictObject({ result: z.unknown() }).transform(({ result }) => result),
  z.strictObject({ content: z.unknown() }).transform(({ content }) => content),
]);
