import type { JsonSchema } from "./openrpc.ts";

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
