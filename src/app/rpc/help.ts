/** `--help` for the methods as subcommands, written from their schemas. */

import { loadMethods } from "../../runtime/method-table.ts";
import { FEATURES } from "../features.ts";
import { describeMethod } from "./openrpc.ts";
import { noteOn, typeText } from "./schema-text.ts";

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
    ...[...methods].map(([name, { description }]) => row(asWords(name), description.replace(/(?<=\.) .*/s, ""))),
  ];
  return [
    "Usage: xagent rpc [--account-state <dir>] <group> <verb> [json|-]",
    "Calls one method, with its result on stdout or its error on stderr, as JSON. Add --help to one for its parameters.",
    rows.join("\n"),
    `Example:\n  xagent rpc runs list '{"limit":5}'\n`,
  ].join("\n\n");
}
