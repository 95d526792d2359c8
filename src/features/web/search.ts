/** The `web_search` tool. */
import type { ToolOutput } from "../../agent/tool.ts";
import { inert, untrusted } from "../../agent/untrusted.ts";
import type { Env } from "../../lib/home.ts";
import { connectionAdvice } from "../../lib/network.ts";
import { cutEnd } from "../../lib/text.ts";
import { usableKey } from "../../providers/keys.ts";
import type { Run } from "../../runtime/feature.ts";
import type { CallContext } from "../../runtime/tool.ts";
import { ACCEPT_ENCODING, failureCode, readBody, withDeadline } from "./download.ts";
import { BACKENDS, MAX_HITS, type SearchHit, type SearchService } from "./search-services.ts";

const MAX_SECONDS = 30;
const TITLE_CHARS = 200;
const EXCERPT_CHARS = 500;

export function chooseBackend(run: Run) {
  const { search, searchUrl } = run.config.web;
  const backend = search && BACKENDS[search];
  const base = searchUrl ?? backend?.baseUrl;
  if (!backend || !base) throw new Error("Web search is not set up for this run. Go on without it.");
  return { backend, endpoint: new URL(backend.path, base.replace(/\/?$/, "/")), key: keyOf(backend, run.services.env) };
}

function keyOf({ keyVariables }: SearchService, env: Env): string {
  const name = keyVariables.find((variable) => env[variable]);
  return name ? usableKey(env[name] ?? "", name) : "";
}

export async function webSearch(query: string, { run, maxChars }: CallContext): Promise<ToolOutput> {
  const service = chooseBackend(run);
  const { hits, warning } = await withDeadline("The search", MAX_SECONDS, run.signal, (signal) =>
    ask(service, query, signal),
  );
  if (hits.length === 0 && warning) {
    return {
      text: `Nothing was found, and some engines failed.\n${untrusted(cutEnd(warning, EXCERPT_CHARS))}`,
      isError: true,
    };
  }
  if (hits.length === 0) return { text: "Nothing was found. Try other words.", details: { urls: [] } };

  let room = maxChars;
  const shown = hits.slice(0, MAX_HITS).filter((hit, place) => {
    room -= describe(hit).length + 2;
    return room >= 0 || place === 0;
  });
  const text = untrusted(cutEnd(shown.map(describe).join("\n\n"), maxChars));
  return { text, details: { urls: shown.map(({ url }) => url) } };
}

const line = (text: string, chars: number) => cutEnd(text.trim().replace(/\s+/g, " "), chars);

const describe = ({ title, url, excerpt }: SearchHit) =>
  inert(`${line(title, TITLE_CHARS)}\n${url}\n${line(excerpt, EXCERPT_CHARS)}`.trim());

/** The person chose this address, so it need not be public. A redirect is not followed: the key would go with it. */
async function ask({ backend, endpoint, key }: ReturnType<typeof chooseBackend>, query: string, signal: AbortSignal) {
  const { params, headers, json } = backend.request(query, key);
  const url = new URL(endpoint);
  url.search = new URLSearchParams(params).toString();
  const response = await fetch(url, {
    method: json ? "POST" : "GET",
    headers: {
      Accept: "application/json",
      "Accept-Encoding": ACCEPT_ENCODING,
      ...(json && { "Content-Type": "application/json" }),
      ...headers,
    },
    body: JSON.stringify(json),
    redirect: "manual",
    decompress: false,
    signal,
  }).catch((error) => {
    throw new Error(
      `${backend.label} could not be reached at ${url.host} (${failureCode(error)}). ${connectionAdvice(error, url)}`.trim(),
    );
  });

  const text = new TextDecoder().decode(await readBody(response));
  if (!response.ok) {
    const said = text.trim() && `\n${untrusted(line(text, EXCERPT_CHARS))}`;
    throw new Error(
      `${backend.label} answered with HTTP status ${response.status}. ${advice(backend, response.status)}${said}`,
    );
  }
  try {
    return backend.reply.parse(JSON.parse(text));
  } catch {
    throw new Error(
      `The reply from ${url.host} is not a ${backend.label} result. The person should check web.searchUrl.`,
    );
  }
}

function advice({ statuses, keyVariables: [variable] }: SearchService, status: number): string {
  if (statuses?.[status]) return statuses[status];
  if (variable && (status === 401 || status === 403)) return `The person should check the key in ${variable}.`;
  if (status < 400 || status === 404) return "The person should check web.searchUrl.";
  return status === 429 || status >= 500 ? "Try again later." : "Its reason follows.";
}
