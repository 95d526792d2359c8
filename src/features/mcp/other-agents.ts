/** Reads the servers of Claude Code's .claude.json and Codex's config.toml, as entries of `mcpServers`. */

import * as z from "zod";
import { checkJson, parseJson, problemIn, readTextFile, tryParseJson } from "../../lib/json.ts";
import { isWithinAny, realPath } from "../../lib/paths.ts";
import { JsonObject } from "../../protocol/run-config.ts";
import type { FileProblem } from "../../protocol/trust.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { userFolders } from "../../sandbox/boundary/policy.ts";
import { repositoryOf } from "../../sandbox/git/workspace.ts";
import type { SettingsFile } from "../other-agents/index.ts";
import type { Origin } from "../trust/index.ts";
import { MAX_CLAUDE_BYTES, otherAgentsFiles } from "./sources.ts";

export function readOtherAgents(project: ProjectContext) {
  const { boundary } = project;
  const writable = userFolders(boundary, []);
  const files: { origin: Origin; entries: JsonObject }[] = [];
  const problems: FileProblem[] = [];
  for (const file of project.once(otherAgentsFiles)) {
    const { source, path } = file;
    try {
      const entries = "json" in file ? codexServers(file) : claudeServers(path, project);
      // A run could add a server to a file that it can write, so that file needs trust as a project's does.
      const origin = { source: isWithinAny(realPath(path), writable) ? "project" : source, path } as const;
      if (Object.keys(entries).length > 0) files.push({ origin, entries });
    } catch (error) {
      problems.push({ path, problem: problemIn(path, error) });
    }
  }
  return { files, problems };
}

const Servers = z.record(z.string(), JsonObject).default({});

/** Those for all projects, then those for this one. Only these parts of the file are checked. */
function claudeServers(path: string, { boundary, workingDirectory }: ProjectContext): JsonObject {
  const text = readTextFile(path, MAX_CLAUDE_BYTES);
  // The strict parser is several times faster.
  const { mcpServers, projects } = Object(tryParseJson(text) ?? parseJson(text, path));
  const folders = new Set([repositoryOf(boundary), boundary.root, workingDirectory ?? boundary.root]);
  const Scope = z.object({ mcpServers: Servers, disabledMcpServers: z.array(z.string()).default([]) });
  const scopes = [{ mcpServers }, ...[...folders].map((folder) => projects?.[folder] ?? {})].map((scope) =>
    checkJson({ mcpServers: scope.mcpServers, disabledMcpServers: scope.disabledMcpServers }, Scope, path),
  );
  const disabled = scopes.flatMap(({ disabledMcpServers }) => disabledMcpServers);
  const all = scopes.flatMap((scope) => Object.entries(scope.mcpServers));
  return Object.fromEntries(
    all.map(([name, server]) => [name, disabled.includes(name) ? { ...server, disabled: true } : server]),
  );
}

const strings = z.record(z.string(), z.string()).default({});

/** The keys that have another name or form here. The rest pass through. */
const CodexServer = z.looseObject({
  env: JsonObject.default({}),
  env_vars: z.array(z.union([z.string(), z.object({ name: z.string() }).transform(({ name }) => name)])).default([]),
  http_headers: strings,
  env_http_headers: strings,
  bearer_token_env_var: z.string().optional(),
  oauth: z.object({ client_id: z.string().optional() }).optional(),
});

function codexServers({ path, json, problem }: SettingsFile): JsonObject {
  if (problem) throw new Error(problem);
  const schema = z.object({ mcp_servers: z.record(z.string(), CodexServer).default({}) });
  const { mcp_servers } = checkJson({ mcp_servers: json.mcp_servers }, schema, path);
  return Object.fromEntries(Object.entries(mcp_servers).map(([name, server]) => [name, fromCodex(server)]));
}

function fromCodex(server: z.infer<typeof CodexServer>): JsonObject {
  const { env, env_vars, http_headers, env_http_headers, bearer_token_env_var: token, oauth, scopes, ...more } = server;
  const { tool_timeout_sec, startup_timeout_sec, startup_timeout_ms, enabled_tools, disabled_tools, ...rest } = more;
  const optional = (variable: string) => `\${${variable}:-}`;
  return {
    ...rest,
    env: { ...Object.fromEntries(env_vars.map((name) => [name, optional(name)])), ...env },
    headers: {
      ...http_headers,
      ...Object.fromEntries(Object.entries(env_http_headers).map(([name, variable]) => [name, optional(variable)])),
      ...(token && { Authorization: `Bearer \${${token}}` }),
    },
    oauth: { clientId: oauth?.client_id, scopes },
    timeout: inMilliseconds(tool_timeout_sec),
    startTimeout: inMilliseconds(startup_timeout_sec) ?? startup_timeout_ms,
    enabledTools: enabled_tools,
    disabledTools: disabled_tools,
  };
}

/** A count of 1,000 or more is read as milliseconds. */
const inMilliseconds = (seconds: unknown) => (typeof seconds === "number" && seconds >= 1 ? seconds * 1_000 : seconds);
