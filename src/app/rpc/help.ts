/** `--help` for the methods as subcommands, written from their schemas. */
import { firstSentence } from "../../lib/text.ts";
import { loadMethods } from "../../runtime/method-table.ts";
import { FEATURES } from "../features.ts";
import { describeMethod, type JsonSchema } from "./openrpc.ts";

const asWords = (name: string) => name.replace(".", " ");

export async function methodHelp(name: string): Promise<string> {
  const { description, params, result } = await describeMethod(name);
  const example = Object.fromEntries(params.filter(({ required }) => required).map(({ name }) => [name, "…"]));
  const lines = params.map(({ name, required, schema }) =>
    [`  ${name}${required ? "" : "?"}: ${typeText(schema, 1)}`, noteOn(schema)].filter(Boolean).join("\n      "),
  );
  return [
    `Usage: xagent rpc ${asWords(name)} [json|-]`,
    description,
    `Parameters:\n${lines.join("\n") || "  none"}`,
    `Result:\n  ${typeText(result.schema, 2)}`,
    `Example:\n  xagent rpc ${asWords(name)} '${JSON.stringify(example)}'\n`,
  ].join("\n\n");
}

export async function listHelp(group: string | undefined): Promise<string> {
  const methods = await loadMethods(FEATURES, group);
  const row = (name: string, description: string) => `  ${name.padEnd(22)}${description}`;
  const rows = [
    ...(group ? [] : [row("serve", "Speaks JSON-RPC 2.0 on stdio."), row("schema", "Prints the OpenRPC document.")]),
    ...[...methods].map(([name, { description }]) => row(asWords(name), firstSentence(description))),
  ];
  return [
    "Usage: xagent rpc [--account-state <dir>] <group> <verb> [json|-]",
    "Calls one method, with its result on stdout or its error on stderr, as JSON. Add --help to one for its parameters.",
    rows.join("\n"),
    `Example:\n  xagent rpc runs list '{"limit":5}'\n`,
  ].join("\n\n");
}

/** A JSON Schema as a short type, in TypeScript's manner. Objects deeper than `depth` are not spelt out. */
export function typeText(
  schema: JsonSchema | boolean | undefined,
  depth: number,
  nameOf?: (schema: JsonSchema) => string | undefined,
): string {
  if (schema === undefined || typeof schema === "boolean") return "any";
  const name = nameOf?.(schema);
  if (name) return name;
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return [...new Set(choices.map((choice) => typeText(choice, depth, nameOf)))].join(" | ");
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(" | ");
  if (schema.type === "array") {
    const item = typeText(Array.isArray(schema.items) ? undefined : schema.items, depth, nameOf);
    return /^(\w+|\{[^{}]*\})$/.test(item) ? `${item}[]` : `(${item})[]`;
  }
  if (!schema.properties || depth === 0) return [schema.type ?? "any"].flat().join(" | ");
  const fields = Object.entries(schema.properties).map(
    ([key, field]) => `${key}${schema.required?.includes(key) ? "" : "?"}: ${typeText(field, depth - 1, nameOf)}`,
  );
  return `{ ${fields.join(", ")} }`;
}

export const noteOn = (schema: JsonSchema | boolean) =>
  typeof schema === "boolean"
    ? ""
    : [schema.description, schema.default !== undefined && `Default: ${JSON.stringify(schema.default)}.`]
        .filter(Boolean)
        .join(" ");
