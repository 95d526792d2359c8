import * as z from "zod";
import type { JsonObject } from "../../protocol/run-config.ts";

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
