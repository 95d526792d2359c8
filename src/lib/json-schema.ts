import { dereference, type SchemaDraft, Validator } from "@cfworker/json-schema";
import { CodedError, messageOf } from "./errors.ts";

const DRAFTS: [marker: string, draft: SchemaDraft][] = [
  ["draft-04", "4"],
  ["draft-06", "7"],
  ["draft-07", "7"],
  ["2019-09", "2019-09"],
];

/** Compiles a JSON Schema from outside into a function that lists what is wrong with a value. */
export function schemaChecker(schema: Record<string, unknown>): (value: unknown) => string[] {
  const draft = DRAFTS.find(([marker]) => String(schema.$schema).includes(marker))?.[1] ?? "2020-12";
  // The validator writes on the schema that it is given.
  const validator = new Validator(structuredClone(schema), draft, false);
  return (value) => {
    try {
      const { errors } = validator.validate(value);
      return errors.slice(0, 10).map(({ instanceLocation, error }) => `${instanceLocation}: ${error}`);
    } catch (error) {
      return [`The schema cannot be applied: ${messageOf(error)}`];
    }
  };
}

const MAX_SCHEMA_CHARS = 200_000;
const TYPES = new Set<unknown>(["object", "array", "string", "number", "integer", "boolean", "null"]);

/** Refuses a schema that no value could be checked against, before a model is paid to try. */
export function assertUsableSchema(schema: Record<string, unknown>, name: string) {
  try {
    if (JSON.stringify(schema).length > MAX_SCHEMA_CHARS) throw new Error(`it is over ${MAX_SCHEMA_CHARS} characters`);
    const known = dereference(structuredClone(schema));
    for (const part of Object.values(known)) {
      if (typeof part === "boolean") continue;
      if (part.__absolute_ref__ && !(part.__absolute_ref__ in known))
        throw new Error(`$ref ${part.$ref} leads nowhere`);
      if (typeof part.pattern === "string") new RegExp(part.pattern, "u");
      const types = typeof part.type === "string" || Array.isArray(part.type) ? [part.type].flat() : [];
      const wrong = types.find((type) => !TYPES.has(type));
      if (wrong) throw new Error(`"${wrong}" is not a type`);
    }
  } catch (error) {
    throw new CodedError("invalid_params", `${name} is not a usable JSON Schema: ${messageOf(error)}.`);
  }
}
