import type { ToolOutput } from "../../agent/tool.ts";
import { messageOf } from "../../lib/errors.ts";
import { cutEnd } from "../../lib/text.ts";
import type { CallContext } from "../../runtime/tool.ts";
import { type Catalogue, type Offer, readCatalogue } from "./catalogue.ts";
import { connectionTo } from "./connection.ts";
import { rank } from "./rank.ts";
import { allServersAt } from "./servers-at.ts";

const SHOWN_WHOLE = 8;
const ALSO_NAMED = 40;
const MAX_ABOUT_CHARS = 2_000;

interface Search {
  query?: string | undefined;
  server?: string | undefined;
}

export async function search({ query = "", server }: Search, { run, maxChars }: CallContext): Promise<ToolOutput> {
  const site = run.project;
  const servers = allServersAt(site);
  const chosen = server ? [servers.named(server)] : servers.usable;
  if (chosen.length === 0) throw new Error("This run has no MCP servers. Go on without them.");
  const results = await Promise.allSettled(
    chosen.map((one) => readCatalogue(connectionTo(one, site, run.config), run.signal)),
  );
  run.signal.throwIfAborted();
  const catalogues = results.flatMap((result) => (result.status === "fulfilled" ? result.value : []));
  const failures = results.flatMap((result, at) =>
    result.status === "rejected" ? `[${chosen[at]?.name} was not searched. ${messageOf(result.reason)}]` : [],
  );
  const found = /[\p{L}\p{N}]/u.test(query) ? matches(query, catalogues, maxChars) : overview(catalogues, maxChars);
  const isError = catalogues.length === 0;
  return { text: [...(isError ? [] : [found]), ...failures].join("\n\n"), isError };
}

function matches(query: string, catalogues: Catalogue[], maxChars: number): string {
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

function describe({ server, kind, name, description, arguments: args }: Offer): string {
  const call = JSON.stringify({ server, [kind]: name });
  const lines = [
    call,
    cutEnd(description, MAX_ABOUT_CHARS),
    args !== undefined && `arguments: ${JSON.stringify(args)}`,
  ];
  return lines.filter(Boolean).join("\n");
}

const names = (offers: Offer[]) =>
  [...Map.groupBy(offers, ({ server, kind }) => `${server} ${kind}s`)]
    .map(([heading, group]) => `${heading} (${group.length}): ${group.map(({ name }) => name).join(", ")}`)
    .join("\n");

const instructionsOf = ({ server, instructions }: Catalogue) =>
  instructions && `${server} says of itself: ${cutEnd(instructions, MAX_ABOUT_CHARS)}`;

/** Each server has an equal share, so that a large one hides no other. */
function overview(catalogues: Catalogue[], maxChars: number): string {
  const share = Math.floor(maxChars / catalogues.length);
  const parts = catalogues.map((catalogue) => {
    const listed = names(catalogue.offers) || `${catalogue.server} offers nothing.`;
    return cutEnd([listed, catalogues.length === 1 && instructionsOf(catalogue)].filter(Boolean).join("\n\n"), share);
  });
  return `${parts.join("\n")}\n\nSearch for a name to get its schema.`;
}
