/** The stable part of every request. It is stored with the session, so an upgrade or a new day changes no byte of it. */

import * as z from "zod";
import type { Prefix } from "../../protocol/conversation.ts";
import type { JsonObject, RunConfig } from "../../protocol/run-config.ts";
import system from "./system.md" with { type: "text" };

/** The JSON Schema of each built-in tool, which build.ts derives and fills in. Source run as it is has none. */
declare const TOOL_SCHEMAS: Record<string, JsonObject> | undefined;

/** What the model is told of a tool. */
export interface ToolSchema {
  name: string;
  description: string;
  input: z.ZodType;
  /** Shown to the model in place of the schema derived from `input`. */
  jsonSchema?: JsonObject;
}

export function compilePrefix(config: RunConfig, tools: ToolSchema[], addition: string): Prefix {
  const built = typeof TOOL_SCHEMAS === "undefined" ? {} : TOOL_SCHEMAS;
  return {
    system: (system.replace("{{productName}}", () => config.productName) + addition).toWellFormed(),
    tools: tools.map((tool) => ({
      name: tool.name,
      description: tool.description,
      schema: tool.jsonSchema ?? built[tool.name] ?? schemaOf(tool.input),
    })),
  };
}

/** A session's prefix is written anew only when this differs. */
export function prefixKey(config: RunConfig, tools: ToolSchema[]): string {
  const offered = tools.map((tool) => (tool.jsonSchema ? [tool.name, tool.description, tool.jsonSchema] : tool.name));
  return Bun.hash(
    JSON.stringify([config.model, config.account, config.attended, config.productName, config.variant, offered]),
  ).toString(36);
}

/** A tool's input as the model is shown it. It leaves out what costs tokens in every request and tells the model nothing. */
export function schemaOf(input: z.ZodType): JsonObject {
  const { $schema, ...schema } = z.toJSONSchema(input, {
    io: "input",
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      delete jsonSchema.minLength;
      delete jsonSchema.maxLength;
    },
  });
  return schema;
}
