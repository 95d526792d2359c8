import type { McpServer } from "@agentclientprotocol/sdk";
import { XagentError } from "../../protocol/errors.ts";
import type { Client } from "../../runtime/client.ts";

const byName = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

/** The editor's list, in the shape of mcp.json. */
const asMcpServers = (servers: McpServer[]) =>
  Object.fromEntries(
    servers.map((server) => [
      server.name,
      "url" in server
        ? { type: server.type, url: server.url, headers: byName(server.headers) }
        : { command: server.command, args: server.args, env: byName(server.env) },
    ]),
  );

export async function attachServers(client: Client, sessionId: string, servers: McpServer[]) {
  try {
    await client.call("mcp.attach", { sessionId, mcpServers: asMcpServers(servers) });
  } catch (error) {
    // The person has turned MCP off, which is no reason to refuse them a session.
    if (!(error instanceof XagentError && error.code === "invalid_config")) throw error;
  }
}
