/** The `mcp_search` tool: reads what each server offers, ranks it, and shows the best matches. */

import { METHOD_NOT_FOUND, ProtocolError } from "@modelcontextprotocol/client";
import type { ToolOutput } from "../../agent/tool.ts";
import { messageOf } from "../../lib/errors.ts";
import { cutEnd, firstLine } from "../../lib/text.ts";
import type { CallContext } from "../../runtime/tool.ts";
import { connectionTo, isBadAnswer, type McpConnection } from "./connection.ts";
import { allServersAt } from "./registry.ts";
import type { SearchInput } from "./tools.ts";

const SHOWN_WHOLE = 8;
const ALSO_NAMED = 40;
const MAX_LEFT_OUT = 20;
const MAX_ABOUT_CHARS = 2_000;

export async function search({ query = "", server }: SearchInput, { run, maxChars }: CallContext): Promise<ToolOutput> {
  const { project } = run;
  const servers = allServersAt(project);
  const chosen = server ? [servers.named(server)] : servers.usable;
  if (chosen.length === 0) throw new Error("This run has no MCP servers. Go on without them.");
  const results = await Promise.allSettled(
    chosen.map((one) => readCatalogue(connectionTo(one, project, run.config), run.signal)),
  );
  run.signal.throwIfAborted();
  const catalogues = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const failures = results.flatMap((result, at) =>
    result.status === "rejected" ? `[${chosen[at]?.name} was not searched. ${messageOf(result.reason)}]` : [],
  );
  const found = /[\p{L}\p{N}]/u.test(query) ? matches(query, catalogues, maxChars) : overview(catalogues, maxChars);
  const leftOut = catalogues.flatMap(({ server, leftOut }) =>
    leftOut.length > 0 ? `[Left out of ${server}:\n${cutEnd(leftOut.join("\n"), MAX_ABOUT_CHARS)}]` : [],
  );
  const isError = catalogues.length === 0;
  return { text: [...(isError ? [] : [found]), ...failures, ...leftOut].join("\n\n"), isError };
}

function matches(query: string, catalogues: McpCatalogue[], maxChars: number): string {
  const ranked = rank(
    query,
    catalogues.flatMap(({ offers }) => offers),
  );
  if (ranked.length === 0) return `Nothing matches. There are:\n${overview(catalogues, maxChars)}`;

  const shown: string[] = [];
  let chars = 0;
  for (const text of ranked.slice(0, SHOWN_WHOLE).map(describe)) {
    chars += text.length;
    // The best is shown even if it must be cut.
    if (shown.length > 0 && chars > maxChars * 0.75) break;
    shown.push(text);
  }
  const rest = ranked.slice(shown.length);
  const more =
    rest.length > 0 && `${rest.length} more. Search for a name to get its schema:\n${names(rest.slice(0, ALSO_NAMED))}`;
  const best = catalogues.find(({ server }) => server === ranked[0]?.server);
  const after = [more, best && instructionsOf(best)].filter(Boolean).join("\n\n");
  return [...shown, cutEnd(after, Math.floor(maxChars / 4))].join("\n\n").trim();
}

function describe({ server, kind, name, description, arguments: args }: McpOffer): string {
  const call = JSON.stringify({ server, [kind]: name });
  const lines = [
    call,
    cutEnd(description, MAX_ABOUT_CHARS),
    args !== undefined && `arguments: ${JSON.stringify(args)}`,
  ];
  return lines.filter(Boolean).join("\n");
}

const names = (offers: McpOffer[]) =>
  [...Map.groupBy(offers, ({ server, kind }) => `${server} ${kind}s`)]
    .map(([heading, group]) => `${heading} (${group.length}): ${group.map(({ name }) => name).join(", ")}`)
    .join("\n");

const instructionsOf = ({ server, instructions }: McpCatalogue) =>
  instructions && `${server} says of itself: ${cutEnd(instructions, MAX_ABOUT_CHARS)}`;

/** Each server has an equal share, so that a large one hides no other. */
function overview(catalogues: McpCatalogue[], maxChars: number): string {
  const share = Math.floor(maxChars / catalogues.length);
  const parts = catalogues.map((catalogue) => {
    const listed = names(catalogue.offers) || `${catalogue.server} offers nothing.`;
    return cutEnd([listed, catalogues.length === 1 && instructionsOf(catalogue)].filter(Boolean).join("\n\n"), share);
  });
  return `${parts.join("\n")}\n\nSearch for a name to get its schema.`;
}

interface McpOffer {
  server: string;
  kind: "tool" | "resource" | "prompt";
  /** What `mcp_call` takes for it. */
  name: string;
  description: string;
  /** A tool's schema, or a prompt's list of arguments. */
  arguments?: unknown;
}

interface McpCatalogue {
  server: string;
  instructions: string | undefined;
  offers: McpOffer[];
  /** Entries and lists that cannot be used, each with the reason. */
  leftOut: string[];
}

export const readCatalogue = (connection: McpConnection, signal: AbortSignal): Promise<McpCatalogue> =>
  connection.use(signal, async ({ client, session, options }) => {
    const unread: string[] = [];
    const orNone = (list: string) => (error: unknown) => {
      if (!isBadAnswer(error)) throw error;
      // Servers claim capabilities that they only half have.
      const isAbsent = error instanceof ProtocolError && error.code === METHOD_NOT_FOUND;
      if (!isAbsent) unread.push(`all ${list}: ${firstLine(error.message, 200)}`);
      return undefined;
    };
    const [tools, resources, templates, prompts] = await Promise.all([
      session.tools(options, { fresh: true }),
      client.listResources(undefined, options).catch(orNone("resources")),
      client.listResourceTemplates(undefined, options).catch(orNone("resource templates")),
      client.listPrompts(undefined, options).catch(orNone("prompts")),
    ]);
    const server = connection.server.name;
    const offer = (kind: McpOffer["kind"], name: string, about: (string | undefined)[], args?: unknown): McpOffer => ({
      server,
      kind,
      name,
      description: about.filter(Boolean).join(". "),
      arguments: args,
    });
    const offers = [
      tools.map((tool) => offer("tool", tool.name, [tool.description ?? tool.title], tool.inputSchema)),
      resources?.resources.map(({ uri, name, description }) => offer("resource", uri, [name, description])),
      templates?.resourceTemplates.map((one) => offer("resource", one.uriTemplate, [one.name, one.description])),
      prompts?.prompts.map((prompt) => offer("prompt", prompt.name, [prompt.description], prompt.arguments)),
    ];
    const leftOut = [...unread, ...client.leftOut].slice(0, MAX_LEFT_OUT);
    return { server, instructions: client.getInstructions(), offers: offers.flatMap((list) => list ?? []), leftOut };
  });

const NAME_WEIGHT = 3;

/** `listIssues`, `list_issues` and "list an issue" share their words. */
const wordsOf = (text: string) =>
  (
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  ).map((word) => word.replace(/(?<=..[^s])s$/, ""));

/** The best first. A word counts for more the rarer it is, and an exact name beats all. */
export function rank(query: string, offers: McpOffer[]): McpOffer[] {
  const scored = offers.map((offer) => ({
    offer,
    name: ` ${wordsOf(`${offer.server} ${offer.name}`).join(" ")}`,
    description: ` ${wordsOf(offer.description).join(" ")}`,
    score: offer.name.toLowerCase() === query.trim().toLowerCase() ? Number.MAX_SAFE_INTEGER : 0,
  }));
  for (const word of new Set(wordsOf(query))) {
    // Chinese and Japanese have no spaces between words.
    const start = /^\p{ASCII}/u.test(word) ? ` ${word}` : word;
    const having = scored.filter(({ name, description }) => name.includes(start) || description.includes(start));
    const rarity = Math.log(1 + scored.length / having.length);
    for (const one of having) one.score += rarity * (one.name.includes(start) ? NAME_WEIGHT : 1);
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ offer }) => offer);
}
