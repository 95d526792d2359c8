/** The `mcp_call` tool. */
import { type ContentBlock, isSpecType, type Tool, UrlElicitationRequiredError } from "@modelcontextprotocol/client";
import type { ToolOutput } from "../../agent/tool.ts";
import { messageOf } from "../../lib/errors.ts";
import { assertUsableSchema, schemaChecker } from "../../lib/json-schema.ts";
import { prepareImage } from "../../lib/media/image.ts";
import type { ImagePart } from "../../protocol/conversation.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { RunningContext } from "../../runtime/tool.ts";
import { withoutNulls } from "./client.ts";
import { connectionTo, isBadAnswer, type OpenServer } from "./connection.ts";
import { Elicitation } from "./elicitation.ts";
import { allServersAt } from "./registry.ts";
import type { CallInput } from "./tools.ts";

export async function call(input: CallInput, { run, callId, output }: RunningContext): Promise<ToolOutput> {
  const { server } = input;
  const { project } = run;
  const connection = connectionTo(allServersAt(project).named(server), project, run.config);
  await using _watching = await connection.watch(run);
  const elicitation = new Elicitation(server, run, callId);
  const send = () => connection.use(run.signal, (open) => request(input, open, output), elicitation);

  /** The server has done nothing, and waits for the person to visit its pages. */
  async function sendAfterPages(error: unknown) {
    if (!(error instanceof UrlElicitationRequiredError)) throw error;
    for (const page of error.elicitations) {
      if (!isSpecType.ElicitRequestURLParams(page)) throw error;
      if ((await elicitation.answer(page, run.signal)).action !== "accept") throw error;
    }
    return send();
  }

  const result = await send()
    .catch(sendAfterPages)
    .catch((error): ToolOutput => {
      if (isBadAnswer(error)) return { text: `${server} gave an error: ${error.message}`, isError: true };
      throw error;
    });
  return { ...result, text: [result.text, ...elicitation.notes].join("\n") };
}

async function request(
  { server, tool: name, resource: uri, prompt = "", arguments: args = {} }: CallInput,
  { client, session, options, timeout }: OpenServer,
  output: RunningContext["output"],
): Promise<ToolOutput> {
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

  const { content, isError = false } = await client.callTool(
    { name, arguments: args },
    {
      ...options,
      toolDefinition: tool,
      onprogress({ progress, total, message }) {
        timeout.restart();
        output(`${message ?? `${progress} of ${total ?? "?"}`}\n`);
      },
    },
  );
  return { ...(await outputOf(content)), isError };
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
  const check = schemaChecker(inputSchema);
  const problems = check(args);
  if (problems.length === 0 || problems[0]?.startsWith("The schema cannot be applied")) return undefined;
  // Many servers take null for an optional argument, though their schema does not say so.
  if (check(withoutNulls(args)).length === 0) return undefined;
  return `Invalid arguments for ${name}, so it was not called:\n${problems.join("\n")}\nIts schema: ${JSON.stringify(inputSchema)}`;
}

const MAX_IMAGES = 8;

/** Turns a server's content into what the model can take: text and images. */
async function outputOf(blocks: ContentBlock[]): Promise<ToolOutput> {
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
  return { text: texts.join("\n"), images };
}
