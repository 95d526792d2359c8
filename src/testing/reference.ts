/** Writes docs/rpc-reference.md from the protocol's schemas: `npm run docs`. */
import { join } from "node:path";
import { noteOn, typeText } from "../app/rpc/help.ts";
import { describeProtocol, type JsonSchema, type MethodDescription } from "../app/rpc/openrpc.ts";
import { Envelope, EVENTS } from "../protocol/events.ts";

export const REFERENCE = join(import.meta.dir, "../../docs/rpc-reference.md");

const row = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`;
const table = (heading: string[], rows: string[][]) => [heading, heading.map(() => "---"), ...rows].map(row).join("\n");

export async function renderReference(): Promise<string> {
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
    const parameters = rows.length > 0 ? table(["Parameter", "Type", "Notes"], rows) : "No parameters.";
    return `### ${name}\n\n${description}\n\n${parameters}\n\nResult: ${type(result.schema)}`;
  };

  const envelope = ["type", ...Object.keys(Envelope.shape)];
  const pages = [
    "# Protocol reference",
    "Generated from the schemas by `npm run docs`. `xagent rpc schema` prints the same as OpenRPC, and [hosts.md](hosts.md) explains how it fits together.",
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
  ];
  return `${pages.join("\n\n")}\n`;
}

if (import.meta.main) await Bun.write(REFERENCE, await renderReference());
