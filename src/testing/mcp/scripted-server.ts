/**
 * An MCP server on stdio whose answers a test chooses. $RESULTS has a result for each method, and a tool call returns
 * its `result` argument. $ERA says what it does with the newer handshake. Each start and method is noted in $LOG.
 */
import { appendFileSync } from "node:fs";

const { LOG, ERA = "refuses", RESULTS = "{}" } = process.env;
const isNewer = ERA === "newer";
const capabilities = { tools: {}, resources: {}, prompts: {} };
const results: Record<string, object> = {
  "tools/list": { tools: [{ name: "give", inputSchema: { type: "object" } }] },
  ...(isNewer
    ? { "server/discover": { supportedVersions: ["2026-07-28"], capabilities } }
    : { initialize: { protocolVersion: "2025-11-25", capabilities, serverInfo: { name: "scripted", version: "1" } } }),
  ...JSON.parse(RESULTS),
};

const note = (line: string) => LOG && appendFileSync(LOG, `${line}\n`);
const send = (message: object) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));

note("start");
for await (const line of console) {
  const { id, method, params } = JSON.parse(line || "{}");
  if (id === undefined) continue;
  note(method);
  if (method === "server/discover" && ERA === "exits") process.exit(1);
  if (method === "server/discover" && ERA === "silent") continue;
  const answers = params?.inputResponses && {
    content: [{ type: "text", text: JSON.stringify(params.inputResponses) }],
  };
  const result = method === "tools/call" ? (answers ?? params.arguments.result) : results[method];
  if (!result) send({ id, error: { code: -32601, message: "Method not found" } });
  else send({ id, result: { ...(isNewer && { resultType: "complete", ttlMs: 0, cacheScope: "private" }), ...result } });
}
