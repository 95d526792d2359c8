/** The MCP project's reference servers and two of our own, as entries of mcp.json and over HTTP. */
import { join } from "node:path";

const scriptOf = (name: string) =>
  join(import.meta.dir, `../../../node_modules/@modelcontextprotocol/${name}/dist/index.js`);

export const everything = { command: "node", args: [scriptOf("server-everything"), "stdio"] };

export const filesystem = (folder: string) => ({ command: "node", args: [scriptOf("server-filesystem"), folder] });

const ourOwn =
  (file: string) =>
  (env: Record<string, string> = {}) => ({ command: process.execPath, args: [join(import.meta.dir, file)], env });

export const unruly = ourOwn("unruly-server.ts");
export const scripted = ourOwn("scripted-server.ts");

export const atHome = (mcpServers: object) => ({ "../home/.xagent/mcp.json": JSON.stringify({ mcpServers }) });

/** It would listen on a fixed port of every interface. */
const ON_LOOPBACK = `data:text/javascript,import { Server } from "node:net";
  const { listen } = Server.prototype;
  Server.prototype.listen = function () { return listen.call(this, 0, "127.0.0.1", () => console.log("PORT", this.address().port)); };`;

/** server-everything behind its own HTTP transport. */
export async function serveEverything(transport: "streamableHttp" | "sse") {
  const child = Bun.spawn(["node", "--import", ON_LOOPBACK, scriptOf("server-everything"), transport], {
    stderr: "ignore",
  });
  const port = Promise.withResolvers<string>();
  void (async () => {
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      const found = /PORT (\d+)/.exec(text)?.[1];
      if (found) port.resolve(found);
    }
    port.reject(new Error("server-everything did not start."));
  })();
  const url = `http://127.0.0.1:${await port.promise}/${transport === "sse" ? "sse" : "mcp"}`;
  return { url, [Symbol.dispose]: () => child.kill("SIGKILL") };
}

/** Streamable HTTP in front of a server that has only stdio. `handle` takes a request's body. */
export function bridge({ command, args, env }: { command: string; args: string[]; env?: Record<string, string> }) {
  const child = Bun.spawn([command, ...args], { stdin: "pipe", stderr: "ignore", env: { ...process.env, ...env } });
  const waiting = new Map<unknown, (line: string) => void>();
  void (async () => {
    let rest = "";
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      const lines = (rest + text).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) if (line.startsWith("{")) waiting.get(JSON.parse(line).id)?.(line);
    }
  })();

  async function handle(body: string): Promise<Response> {
    if (!body) return new Response(null, { status: 405 });
    const { id } = JSON.parse(body);
    const answer = id !== undefined && new Promise<string>((resolve) => waiting.set(id, resolve));
    await Promise.all([child.stdin.write(`${body}\n`), child.stdin.flush()]);
    if (!answer) return new Response(null, { status: 202 });
    return new Response(await answer, { headers: { "content-type": "application/json" } });
  }
  return { handle, [Symbol.dispose]: () => child.kill("SIGKILL") };
}
