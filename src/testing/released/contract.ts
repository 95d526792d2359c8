/** What programs are written against, as one flat list of promises. A later release may add to it and take nothing away. */

import * as z from "zod";
import { FEATURES } from "../../app/features.ts";
import type { describeProtocol, JsonSchema } from "../../app/rpc/openrpc.ts";
import { configSchema } from "../../runtime/config.ts";
import { EXIT } from "../../ui/cli/subcommand.ts";
import { commandTree } from "../command-tree.ts";

type Protocol = Awaited<ReturnType<typeof describeProtocol>>;
/** Who writes the value. What a program sends must stay acceptable, and what it gets must keep its shape. */
type Direction = "sent" | "got";

const typesOf = (schema: JsonSchema): string[] => [
  ...[schema.type ?? []].flat(),
  ...[...(schema.anyOf ?? []), ...(schema.oneOf ?? [])].flatMap(typesOf),
];

function promisesOf(at: string, schema: JsonSchema | boolean | undefined, direction: Direction): string[] {
  if (typeof schema !== "object") return [];
  const types = [...new Set(typesOf(schema))].sort();
  const own =
    direction === "sent"
      ? types.map((type) => `${at} takes ${type}`)
      : [`${at} is ${types.join(" or ") || "anything"}`];
  return [...own, ...partsOf(at, schema, direction)];
}

function partsOf(at: string, schema: JsonSchema, direction: Direction): string[] {
  const { properties = {}, required = [], items, additionalProperties } = schema;
  return [
    ...[...(schema.enum ?? []), ...("const" in schema ? [schema.const] : [])].map(
      (value) => `${at} may be ${JSON.stringify(value)}`,
    ),
    ...(direction === "sent" && schema.properties
      ? [`${at} needs only (${required.toSorted()})`]
      : required.map((key) => `${at} has ${key}`)),
    ...Object.entries(properties).flatMap(([key, inner]) => promisesOf(`${at}.${key}`, inner, direction)),
    ...[items].flat().flatMap((inner) => promisesOf(`${at}[]`, inner, direction)),
    ...promisesOf(`${at}.*`, additionalProperties, direction),
    ...[...(schema.anyOf ?? []), ...(schema.oneOf ?? [])].flatMap((inner) => partsOf(at, inner, direction)),
  ];
}

function ofMethods(methods: Protocol["methods"], paramsAre: Direction): string[] {
  return methods.flatMap(({ name, params, result }) => {
    const properties = Object.fromEntries(params.map(({ name, schema }) => [name, schema]));
    const required = params.flatMap(({ name, required }) => (required ? name : []));
    return [
      ...partsOf(`${name} params`, { properties, required }, paramsAre),
      ...promisesOf(`${name} result`, result.schema, paramsAre === "sent" ? "got" : "sent"),
    ];
  });
}

async function ofCommands(): Promise<string[]> {
  return [...(await commandTree())].flatMap(([path, { options, registeredArguments }]) => {
    const at = `xagent ${path}`.trim();
    return [
      `${at} needs ${registeredArguments.filter(({ required }) => required).length} arguments`,
      ...options.flatMap(({ long, short, required, argChoices = [] }) => [
        ...[long, short].flatMap((flag) => (flag ? `${at} ${flag}${required ? " <value>" : ""}` : [])),
        ...argChoices.map((choice) => `${at} ${long} ${choice}`),
      ]),
    ];
  });
}

/** `protocol` is what `xagent rpc schema` prints. */
export async function contractOf(protocol: Protocol): Promise<string[]> {
  const { schemas, errors } = protocol.components;
  const promises = [
    ...Object.entries(EXIT).map(([name, code]) => `exit code ${code} is ${name}`),
    ...(await ofCommands()),
    ...promisesOf("config", z.toJSONSchema(configSchema(FEATURES), { io: "input" }), "sent"),
    ...ofMethods(protocol.methods, "sent"),
    ...ofMethods(protocol["x-callbacks"], "got"),
    ...Object.entries(schemas).flatMap(([name, schema]) => promisesOf(name, schema, "got")),
    ...Object.entries(errors).map(([name, { code }]) => `error ${code} is ${name}`),
  ];
  return [...new Set(promises)];
}
