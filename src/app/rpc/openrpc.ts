/** The protocol's description, derived from the schemas that check it. */

import * as z from "zod";
import { Decision } from "../../protocol/decisions.ts";
import { ERRORS } from "../../protocol/errors.ts";
import { EVENTS, type EventType, eventSchema } from "../../protocol/events.ts";
import { CALLBACKS } from "../../protocol/host.ts";
import { RunRecord, SessionRecord } from "../../protocol/records.ts";
import { RunConfig } from "../../protocol/run-config.ts";
import { Usage } from "../../protocol/usage.ts";
import type { Method } from "../../runtime/method.ts";
import { findMethod, loadMethods } from "../../runtime/method-table.ts";
import { FEATURES } from "../features.ts";

export type JsonSchema = z.core.JSONSchema.BaseSchema;

function jsonSchema(schema: z.ZodType, io: "input" | "output"): JsonSchema {
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    io,
    target: "draft-7",
    override({ jsonSchema }) {
      // Later releases add fields to what they send.
      if (io === "output" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  return rest;
}

function describe(name: string, method: Omit<Method, "handle">, sender: "client" | "server") {
  const { properties = {}, required = [] } = jsonSchema(method.params, sender === "client" ? "input" : "output");
  return {
    name,
    description: method.description,
    paramStructure: "by-name",
    // OpenRPC wants the required ones first.
    params: Object.entries(properties)
      .map(([key, schema]) => ({ name: key, required: required.includes(key), schema }))
      .sort((a, b) => Number(b.required) - Number(a.required)),
    result: { name: "result", schema: jsonSchema(method.result, sender === "client" ? "output" : "input") },
  };
}

export const describeMethod = async (name: string) =>
  describe(name, (await findMethod(FEATURES, name)).method, "client");
export type MethodDescription = Awaited<ReturnType<typeof describeMethod>>;

export async function describeProtocol(version: string) {
  const types = Object.keys(EVENTS) as EventType[];
  const records = Object.entries({ RunRecord, SessionRecord, Decision, Pins: RunConfig, Usage });
  const anyEvent = { oneOf: types.map((type) => ({ $ref: `#/components/schemas/${type}` })) };
  return {
    openrpc: "1.3.2",
    info: { title: "xagent", version },
    methods: [...(await loadMethods(FEATURES))].map(([name, method]) => describe(name, method, "client")),
    "x-notifications": [
      { name: "run.event", description: "Its params are one event.", params: anyEvent },
      {
        name: "host.cancel",
        description: "The answer to a callback is no longer wanted. Stop its work.",
        params: jsonSchema(z.object({ id: z.string(), callId: z.string().optional() }), "output"),
      },
    ],
    "x-callbacks": Object.entries(CALLBACKS).map(([name, callback]) => describe(name, callback, "server")),
    components: {
      schemas: Object.fromEntries<JsonSchema>([
        ...types.map((type) => [type, jsonSchema(eventSchema(type), "output")] as const),
        ...records.map(([name, schema]) => [name, jsonSchema(schema, "output")] as const),
      ]),
      errors: Object.fromEntries(
        Object.entries(ERRORS).map(([code, { number, meaning }]) => [
          code,
          { code: number, message: meaning, data: { code } },
        ]),
      ),
    },
  };
}
