import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { newId } from "../../lib/ids.ts";
import { firstLine } from "../../lib/text.ts";
import { XagentError } from "../../protocol/errors.ts";
import { JsonObject } from "../../protocol/run-config.ts";
import { FileProblem } from "../../protocol/trust.ts";
import { defineMethod } from "../../runtime/method.ts";
import { boundaryAt, Cwd, projectContextAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { mayStart } from "../trust/index.ts";
import { connectionTo } from "./connection.ts";
import { readLogin, removeLogin } from "./logins.ts";
import { allServersAt, connections } from "./registry.ts";
import { McpServer } from "./schemas.ts";
import { readCatalogue } from "./search.ts";
import { FileScope, openServerFile, underLock } from "./server-file.ts";
import type { DeclaredServer, DeclaredServers } from "./servers.ts";
import { McpSignIn, signIns } from "./sign-in.ts";
import { attached } from "./sources.ts";
import { checkUrl, hasOwnKey, parseSpec, targetOf } from "./spec.ts";

const ListParams = z.strictObject({
  cwd: Cwd,
  sessionId: z.string().optional().describe("To include the servers that are attached to it."),
});

const ServerParams = ListParams.extend({ name: z.string() });

const OfferSummary = z.object({
  kind: z.enum(["tool", "resource", "prompt"]),
  name: z.string(),
  description: z.string(),
});

export const methods = {
  "mcp.list": defineMethod({
    description: "Lists the MCP servers that are declared, and the entries that could not be read. It starts none.",
    params: ListParams,
    result: z.object({ servers: z.array(McpServer), problems: z.array(FileProblem) }),
    handle(params, { services }) {
      const servers = serversFor(params, services);
      const problems = services.redactor.redactDeep(servers.problems);
      return { servers: servers.all.map((server) => describeServer(server, servers)), problems };
    },
  }),

  "mcp.add": defineMethod({
    description: "Adds a server to the home's mcp.json or the project's .mcp.json. It is neither started nor trusted.",
    params: z.strictObject({
      cwd: Cwd,
      name: z.string(),
      scope: FileScope.default("home"),
      server: JsonObject.describe("An entry of `mcpServers`."),
    }),
    result: z.object({ path: z.string() }),
    handle({ cwd, name, scope, server }, { services }) {
      try {
        const spec = parseSpec(name, server);
        if (spec.transport !== "stdio" && !spec.url.includes("${")) checkUrl(spec.url);
      } catch (error) {
        throw new XagentError("invalid_params", `The server was not added: ${messageOf(error)}.`);
      }
      return underLock(services, () => {
        const { path, servers, save } = openServerFile(scope, boundaryAt(cwd, services));
        if (Object.hasOwn(servers, name))
          throw new XagentError(
            "invalid_request",
            `${path} already has a server ${name}. Remove it, or use another name.`,
          );
        save({ ...servers, [name]: server });
        return { path };
      });
    },
  }),

  "mcp.remove": defineMethod({
    description: "Removes a server from the home's or the project's file, with its sign-in unless another has its URL.",
    params: z.strictObject({
      cwd: Cwd,
      name: z.string(),
      scope: FileScope.optional().describe("Needed if both have it."),
    }),
    result: z.object({ path: z.string() }),
    handle: ({ cwd, name, scope }, { services }) =>
      underLock(services, () => {
        const boundary = boundaryAt(cwd, services);
        const files = (scope ? [scope] : FileScope.options).map((one) => openServerFile(one, boundary));
        const [file, other] = files.filter(({ servers }) => Object.hasOwn(servers, name));
        if (!file) {
          const theirs = serversFor({ cwd }, services).all.find((server) => server.name === name)?.origin?.path;
          if (theirs && !scope)
            throw new XagentError(
              "invalid_request",
              `${name} is in ${theirs}, which xagent only reads. Remove it there.`,
            );
          const paths = files.map(({ path }) => path).join(" or ");
          throw new XagentError("not_found", `There is no server ${name} in ${paths}. \`xagent mcp list\` shows them.`);
        }
        if (other)
          throw new XagentError("invalid_request", `Both files have a server ${name}. Choose one with --scope.`);

        const urls = () =>
          new Set(
            serversFor({ cwd }, services).usable.flatMap(({ spec }) => (spec.transport === "stdio" ? [] : spec.url)),
          );
        const before = urls();
        file.save(Object.fromEntries(Object.entries(file.servers).filter(([key]) => key !== name)));
        for (const url of before.difference(urls())) removeLogin(services, url);
        return { path: file.path };
      }),
  }),

  "mcp.test": defineMethod({
    description: "Starts or reaches a server as a run would, and lists what it offers. It calls no tool.",
    params: ServerParams,
    result: z.object({
      ok: z.boolean(),
      problem: z.string().nullable(),
      offers: z.array(OfferSummary),
      leftOut: z.array(z.string()).describe("Entries of its lists that cannot be used, each with the reason."),
    }),
    async handle(params, { services, connection }) {
      const servers = serversFor(params, services);
      const server = connectionTo(servers.named(params.name), servers.project);
      const redact = (text: string) => services.redactor.redact(text);
      try {
        const { offers, leftOut } = await readCatalogue(server, connection.signal);
        const shown = offers.map(({ kind, name, description }) => ({
          kind,
          name: redact(name),
          description: firstLine(redact(description), 300),
        }));
        return { ok: true, problem: null, offers: shown, leftOut: leftOut.map(redact) };
      } catch (error) {
        connection.signal.throwIfAborted();
        return { ok: false, problem: redact(messageOf(error)), offers: [], leftOut: [] };
      }
    },
  }),

  "mcp.attach": defineMethod({
    description:
      "Gives a session the client's own servers, in place of any given before, for the runs of this process. They are not stored, need no trust and run outside the sandbox.",
    params: z.strictObject({
      sessionId: z.string(),
      mcpServers: JsonObject.describe("As in mcp.json, with no variables."),
    }),
    result: z.object({ names: z.array(z.string()) }),
    handle({ sessionId, mcpServers }, { services }) {
      services.store.sessions.get(sessionId);
      const names = Object.keys(mcpServers);
      if (names.length > 0) attached.set(sessionId, mcpServers);
      else attached.delete(sessionId);
      return { names };
    },
  }),

  "mcp.login": defineMethod({
    description: "Begins an OAuth sign-in to a server. Open `url` in a browser, then call `mcp.finishLogin`.",
    params: ServerParams,
    result: z.object({ loginId: z.string(), url: z.string() }),
    async handle(params, { services, connection }) {
      const spec = httpSpecOf(params, services);
      if (hasOwnKey(spec))
        throw new XagentError("invalid_request", `${params.name} has an Authorization header. Remove that to sign in.`);
      // An earlier one may hold the port.
      await Promise.all([...signIns.values()].map((earlier) => earlier.cancelIfReplacedBy(spec)));
      const signIn = new McpSignIn(spec, services);
      const loginId = newId("login");
      signIns.set(loginId, signIn);
      connection.signal.addEventListener("abort", () => signIn.browser.cancel());
      return { loginId, url: await signIn.begin() };
    },
  }),

  "mcp.finishLogin": defineMethod({
    description: "Waits until the browser has come back and the tokens are stored, for 10 minutes at most.",
    params: z.strictObject({
      loginId: z.string(),
      redirectUrl: z.string().optional().describe("Where the browser ended, if it is on another machine."),
      wait: z.boolean().default(true),
    }),
    result: z.object({ signedIn: z.boolean().describe("False only without `wait`.") }),
    async handle({ loginId, redirectUrl, wait }) {
      const signIn = signIns.get(loginId);
      if (!signIn)
        throw new XagentError("not_found", `This process began no sign-in ${loginId}. Call mcp.login first.`);
      if (redirectUrl === undefined && !wait && !signIn.browser.isSettled) return { signedIn: false };
      await signIn.browser.finish(redirectUrl);
      return { signedIn: true };
    },
  }),

  "mcp.logout": defineMethod({
    description: "Deletes the stored tokens of a server. It does not revoke them.",
    params: ServerParams,
    result: z.object({ wasSignedIn: z.boolean() }),
    handle: (params, { services }) => ({ wasSignedIn: removeLogin(services, httpSpecOf(params, services).url) }),
  }),
};

function describeServer(server: DeclaredServer, servers: DeclaredServers): McpServer {
  const { name, origin, item, written, spec } = server;
  const { services } = servers.project;
  const { state, problem } = stateOf(server, servers);
  return {
    name,
    source: origin?.source ?? "client",
    path: origin?.path ?? null,
    transport: spec.transport,
    target: services.redactor.redact(targetOf(written)),
    state,
    problem: problem ? services.redactor.redact(problem) : null,
    signedIn: spec.transport !== "stdio" && mayStart(item) && !!readLogin(services, spec.url).tokens,
    trust: item ?? null,
  };
}

function stateOf(server: DeclaredServer, { usable }: DeclaredServers): { state: McpServer["state"]; problem?: string } {
  if (server.spec.disabled) return { state: "disabled" };
  if (!mayStart(server.item)) return { state: "untrusted" };
  if (server.problem) return { state: "failed", problem: `It cannot start: ${server.problem}` };
  if (!usable.includes(server)) return { state: "replaced", problem: "A later source has a server of this name." };
  const own = [...connections.values()].filter((connection) => connection.server.key === server.key);
  if (own.some(({ isRunning }) => isRunning)) return { state: "running" };
  const failure = own.findLast(({ failure }) => failure)?.failure;
  return failure ? { state: failure.needsLogin ? "needs_login" : "failed", problem: failure.text } : { state: "idle" };
}

const serversFor = ({ cwd, sessionId }: z.infer<typeof ListParams>, services: Services) =>
  allServersAt({ ...projectContextAt(cwd, services), sessionId });

function httpSpecOf(params: z.infer<typeof ServerParams>, services: Services) {
  const { name, spec } = serversFor(params, services).named(params.name);
  if (spec.transport !== "stdio") return spec;
  throw new XagentError("invalid_request", `${name} is a local program, and has no sign-in. Put its key in its "env".`);
}
