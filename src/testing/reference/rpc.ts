/** The reference of the JSON-RPC protocol, from its schemas. */
import { noteOn, typeText } from "../../app/rpc/help.ts";
import { describeProtocol, type JsonSchema, type MethodDescription } from "../../app/rpc/openrpc.ts";
import { Envelope, EVENTS } from "../../protocol/events.ts";
import { described, page, table } from "./markdown.ts";

export async function rpcPage(): Promise<string> {
  const protocol = await describeProtocol("");
  const { schemas, errors } = protocol.components;
  const records = Object.entries(schemas).filter(([name]) => !(name in EVENTS));

  /** A record is spelt out once, and named elsewhere. */
  const type = (schema: JsonSchema | boolean) => {
    const named = (part: JsonSchema) => records.find(([, record]) => Bun.deepEquals(record, part))?.[0];
    return `\`${typeText(schema, 3, named)}\``;
  };
  const fields = (schema: JsonSchema, leaveOut: string[] = []): string => {
    const choices = schema.oneOf ?? schema.anyOf;
    if (choices) return choices.map((choice) => fields(choice)).join("\n\nor\n\n");
    const rows = Object.entries(schema.properties ?? {})
      .filter(([name]) => !leaveOut.includes(name))
      .map(([name, field]) => [`\`${name}${schema.required?.includes(name) ? "" : "?"}\``, type(field), noteOn(field)]);
    return table(["Field", "Type", "Notes"], rows);
  };
  const method = ({ name, description, params, result }: MethodDescription) => {
    const rows = params.map(({ name, required, schema }) => [
      `\`${name}${required ? "" : "?"}\``,
      type(schema),
      noteOn(schema),
    ]);
    const parameters = table(["Parameter", "Type", "Notes"], rows) || "No parameters.";
    return `### ${name}\n\n${described(`the method ${name}`, description)}\n\n${parameters}\n\nResult: ${type(result.schema)}`;
  };

  const envelope = ["type", ...Object.keys(Envelope.shape)];
  return page(
    "Protocol reference",
    "The methods, events and records of `xagent rpc serve`. `xagent rpc schema` prints the same as OpenRPC.",
    "## Methods",
    ...protocol.methods.map(method),
    "## Callbacks to a host",
    ...protocol["x-callbacks"].map(method),
    "## Events",
    "Each has `type`, `runId`, `sessionId`, `seq` (from 1 within its run) and `at` (ISO 8601). A child's also has `parentRunId`.",
    ...Object.entries(schemas).flatMap(([name, schema]) =>
      name in EVENTS ? [`### ${name}`, fields(schema, envelope)] : [],
    ),
    "## Records",
    ...records.flatMap(([name, schema]) => [`### ${name}`, fields(schema)]),
    "## Errors",
    table(
      ["`data.code`", "`code`", "Meaning"],
      Object.entries(errors).map(([name, { code, message }]) => [`\`${name}\``, `${code}`, message]),
    ),
  );
}
