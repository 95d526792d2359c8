import { ProtocolError, type Tool } from "@modelcontextprotocol/client";
import type { ToolOutput } from "../../agent/tool.ts";
import { assertUsableSchema, schemaChecker } from "../../lib/json-schema.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { RunningContext } from "../../runtime/tool.ts";
import { connectionTo } from "./connection.ts";
import { outputOf } from "./content.ts";
import { allServersAt } from "./servers-at.ts";
import type { CallInput } from "./tools.ts";

export async function call(input: CallInput, { run, output }: RunningContext): Promise<ToolOutput> {
  const { server, tool: name, resource: uri, prompt = "", arguments: args = {} } = input;
  const site = run.project;
  const connection = connectionTo(allServersAt(site).named(server), site, run.config);
  await using _watching = await connection.watch(run);
  try {
    return await connection.use(run.signal, async ({ client, link, options }) => {
      if (uri) {
        const { contents } = await client.readResource({ uri }, options);
        return outputOf(contents.map((resource) => ({ type: "resource", resource })));
      }
      if (!name) {
        const { messages } = await client.getPrompt({ name: prompt, arguments: asTexts(args) }, options);
        return outputOf(messages.flatMap(({ role, content }) => [{ type: "text", text: `${role}:` }, content]));
      }

      const find = (tools: Tool[]) => tools.find((tool) => tool.name === name);
      const tool = find(await link.tools(options)) ?? find(await link.tools(options, { fresh: true }));
      if (!tool) return { text: `${server} has no tool ${name}. Find one with mcp_search.`, isError: true };
      const problems = problemsOf(args, tool);
      if (problems) return { text: problems, isError: true };

      const { content, structuredContent, isError } = await client.callTool(
        { name, arguments: args },
        {
          ...options,
          // The call has had its effect by then, so the model should see a result even if it breaks its own schema.
          toolDefinition: { ...tool, outputSchema: undefined },
          onprogress: ({ progress, total, message }) => output(`${message ?? `${progress} of ${total ?? "?"}`}\n`),
        },
      );
      return { ...(await outputOf(content, structuredContent)), isError: isError ?? false };
    });
  } catch (error) {
    if (error instanceof ProtocolError) return { text: `${server} gave an error: ${error.message}`, isError: true };
    throw error;
  }
}

const asTexts = (args: JsonObject) =>
  Object.fromEntries(
    Object.entries(args).map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]),
  );

/** A schema that cannot be applied here is left to the server, or its tool could never be called. */
function problemsOf(args: JsonObject, { name, inputSchema }: Tool): string | undefined {
  try {
    assertUsableSchema(inputSchema, name);
  } catch {
    return undefined;
  }
  const problems = schemaChecker(inputSchema)(args);
  if (problems.length === 0) return undefined;
  return `Invalid arguments for ${name}, so it was not called:\n${problems.join("\n")}\nIts schema: ${JSON.stringify(inputSchema)}`;
}
