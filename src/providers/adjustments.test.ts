import { expect, test } from "bun:test";
import { plainSchema } from "./adjustments.ts";

test("a plain schema loses keywords, but no property that has a keyword's name", () => {
  const schema = {
    type: "object",
    propertyNames: { type: "string" },
    properties: {
      const: { type: ["integer", "null"], exclusiveMinimum: 0 },
      properties: {
        type: "array",
        items: { oneOf: [{ const: "a" }, { type: "object", additionalProperties: false }] },
      },
    },
  };
  expect(plainSchema(schema)).toEqual({
    type: "object",
    properties: {
      const: { type: "integer" },
      properties: { type: "array", items: { anyOf: [{ enum: ["a"] }, { type: "object" }] } },
    },
  });
});
