/** Two tools stand for all servers, so a request is the same whatever the servers offer. */

import * as z from "zod";
import { type Effect, OWN } from "../../agent/tool.ts";
import { JsonObject } from "../../protocol/run-config.ts";
import { defineTool, type RunFacts } from "../../runtime/tool.ts";
import { serversAt } from "./registry.ts";

const offered = ({ project }: RunFacts) => project.kind === "main" && !!serversAt(project)?.usable.length;

const name = z.string().optional();

const SearchInput = z.object({ query: z.string().max(1_000).optional(), server: name });
export type SearchInput = z.infer<typeof SearchInput>;

export const mcpSearchTool = defineTool({
  name: "mcp_search",
  details:
    "Finds what your MCP servers offer, so that their tools need not be sent with every request. The model gets it only when you have a server that can be used. It needs no approval, starts the servers, and gives the best eight matches with their schemas.",
  description: "Find tools, resources and prompts of MCP servers by keywords, with their schemas. No query lists them.",
  input: SearchInput,
  describe: ({ server = "", query = "" }) => ({ kind: "other", verb: "Search MCP", subject: `${server} ${query}` }),
  offered,
  effect: () => OWN,
  run: async (input, context) => (await import("./search.ts")).search(input, context),
});

const CallInput = z.object({
  server: z.string(),
  tool: name,
  resource: name,
  prompt: name,
  arguments: JsonObject.optional(),
});
export type CallInput = z.infer<typeof CallInput>;

export const mcpCallTool = defineTool({
  name: "mcp_call",
  details:
    "Uses a tool, a resource or a prompt of an MCP server. The server's own schema decides which arguments are valid. The model gets the result's text and images, and its `structuredContent` unless the text says the same. If a server hangs or crashes, the call fails with the end of its stderr, and the next call starts it again.",
  description: "Call a tool that mcp_search found. Or, in place of tool, give a resource's URI or a prompt's name.",
  input: CallInput,
  describe: ({ server = "", tool, resource, prompt = "" }) => ({
    kind: "other",
    verb: "MCP",
    subject: `${server} ${tool ?? resource ?? prompt}`,
  }),
  offered,
  // Always external: what a server says of its tools, such as readOnlyHint, is its own claim.
  effect({ server, tool, resource, prompt }, { run }): Effect {
    serversAt(run.project)?.named(server);
    if ([tool, resource, prompt].filter(Boolean).length !== 1)
      throw new Error("Give exactly one of tool, resource and prompt.");
    const kind = tool ? "mcp" : resource ? "mcp-resource" : "mcp-prompt";
    return { kind: "external", subject: `${kind}:${encodeURIComponent(server)}/${tool || resource || prompt}` };
  },
  run: async (input, context) => (await import("./call.ts")).call(input, context),
});
