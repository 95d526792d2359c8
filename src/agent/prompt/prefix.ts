/** The stable part of every request. It is stored with the session, so an upgrade or a new day changes no byte of it. */

import type { Prefix } from "../../protocol/conversation.ts";
import type { JsonObject, RunConfig } from "../../protocol/run-config.ts";
import type { Tool } from "../../runtime/tool.ts";
import system from "./system.md" with { type: "text" };
import { schemaOf } from "./tool-schema.ts";

/** The JSON Schema of each built-in tool, which build.ts derives and fills in. Source run as it is has none. */
declare const TOOL_SCHEMAS: Record<string, JsonObject> | undefined;

export function compilePrefix(config: RunConfig, tools: Tool[]): Prefix {
  const built = typeof TOOL_SCHEMAS === "undefined" ? {} : TOOL_SCHEMAS;
  return {
    system: (system.replace("{{productName}}", () => config.productName) + addedByVariant(config)).toWellFormed(),
    tools: tools.map((tool) => ({
      name: tool.name,
      description: tool.description,
      schema: tool.jsonSchema ?? built[tool.name] ?? schemaOf(tool.input),
    })),
  };
}

function addedByVariant(config: RunConfig): string {
  if (!config.variant) return "";
  const {
    variantPrompt,
  }: typeof import("../../features/variants/prompt.ts") = require("../../features/variants/prompt.ts");
  return variantPrompt(config.variant, config);
}

/** A session's prefix is written anew only when this differs. */
export function prefixKey(config: RunConfig, tools: Tool[]): string {
  const offered = tools.map((tool) => (tool.jsonSchema ? [tool.name, tool.description, tool.jsonSchema] : tool.name));
  return Bun.hash(
    JSON.stringify([config.model, config.account, config.attended, config.productName, config.variant, offered]),
  ).toString(36);
}
