/** The `mcp_call` tool. */
import { type ContentBlock, ProtocolError, type Tool } from "@modelcontextprotocol/client";
import type { ToolOutput } from "../../agent/tool.ts";
import { messageOf } from "../../lib/errors.ts";
import { assertUsableSchema, schemaChecker } from "../../lib/json-schema.ts";
import { prepareImage } from "../../lib/media/image.ts";
import type { ImagePart } from "../../protocol/conversation.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { RunningContext } from "../../runtime/tool.ts";
import { connectionTo } from "./connection.ts";
import { allServersAt } from "./registry.ts";
import type { CallInput } from "./tools.ts";

export async function call(input: CallInput, { run, output }: RunningContext): Promise<ToolOutput> {
  const { server, tool: name, resource: uri, prompt = "", arguments: args = {} } = input;
  const { project } = run;
  const connection = connectionTo(allServersAt(project).named(server), project, run.config);
  await using _watching = await connection.watch(run);
  try {
    return await connection.use(run.signal, async ({ client, session, options }) => {
      if (uri) {
        const { contents } = await client.readResource({ uri }, options);
        return outputOf(contents.map((resource) => ({ type: "resource", resource })));
      }
      if (!name) {
        const { messages } = await client.getPrompt({ name: prompt, arguments: asTexts(args) }, options);
        return outputOf(messages.flatMap(({ role, content }) => [{ type: "text", text: `${role}:` }, content]));
      }

      const find = (tools: Tool[]) => tools.find((tool) => tool.name === name);
      const tool = find(await session.tools(options)) ?? find(await session.tools(options, { fresh: true }));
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

const MAX_IMAGES = 8;

/** Turns a server's content into what the model can take: text and images. */
async function outputOf(blocks: ContentBlock[], structured?: unknown): Promise<ToolOutput> {
  const images: ImagePart[] = [];
  let pictures = 0;

  async function binary(data: string, type = "unknown type"): Promise<string> {
    const bytes = Buffer.from(data, "base64");
    if (/^text\/|^application\/(json|xml)/.test(type)) return new TextDecoder().decode(bytes);
    if (!type.startsWith("image/")) return `[${bytes.length} bytes of ${type}, which cannot be shown]`;
    if (++pictures > MAX_IMAGES) return `[A picture is left out: a result shows at most ${MAX_IMAGES}.]`;
    try {
      const { part, description } = await prepareImage(bytes, "A picture");
      images.push(part);
      return `[${description}]`;
    } catch (error) {
      return `[${messageOf(error)}]`;
    }
  }

  function textOf(block: ContentBlock): string | Promise<string> {
    switch (block.type) {
      case "text":
        return block.text;
      case "image":
      case "audio":
        return binary(block.data, block.mimeType);
      case "resource_link":
        return `[The resource ${block.uri}: ${block.description ?? block.name}]`;
      case "resource":
        return "text" in block.resource ? block.resource.text : binary(block.resource.blob, block.resource.mimeType);
    }
  }

  const texts: string[] = [];
  for (const block of blocks) texts.push(await textOf(block));
  // A server that sends both is meant to say the same in each.
  if (structured !== undefined && !blocks.some(({ type }) => type === "text")) texts.push(JSON.stringify(structured));
  return { text: texts.join("\n"), images };
}
