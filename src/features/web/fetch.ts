/** The `web_fetch` tool: downloads a page, turns it into text, and shows one part of it. */
import { unmetNeeds } from "../../agent/permissions.ts";
import type { ToolOutput } from "../../agent/tool.ts";
import { inert, untrusted } from "../../agent/untrusted.ts";
import { messageOf } from "../../lib/errors.ts";
import { cutEnd, head, tail } from "../../lib/text.ts";
import { inWorker } from "../../lib/worker.ts";
import type { Run } from "../../runtime/feature.ts";
import type { CallContext } from "../../runtime/tool.ts";
import { systemResolver } from "../../sandbox/network/addresses.ts";
import { isGuarded } from "../hooks/index.ts";
import { ruleAgainstHost } from "../permission-rules/index.ts";
import type { ConvertAnswer, ConvertJob } from "./convert-worker.ts";
import { download, readBody, withDeadline } from "./download.ts";
import { fetchEffect, wasGiven } from "./fetch-effect.ts";
import { requestTo } from "./url.ts";

const CONVERT_WORKER = "./src/features/web/convert-worker.ts";
const MAX_SECONDS = 30;
const MAX_CONVERT_SECONDS = 20;
const KEPT_PAGES = 8;
const SHOWN_URL_CHARS = 300;

interface FetchedPage {
  url: URL;
  text: string;
}

/** A run's latest pages, so that an offset counts in the text that gave it, and costs no second request. */
const keptPages = () => new Map<string, FetchedPage>();

export async function webFetch(url: URL, offset: number, { run, maxChars }: CallContext): Promise<ToolOutput> {
  const pages = run.once(keptPages);
  const isGiven = wasGiven(url, run);
  const source = isGiven && { wasGiven: true };
  const page = (offset > 0 && pages.get(url.href)) || (await fetchPage(url, isGiven, run));
  if ("redirect" in page) {
    const text = `This redirects to a URL that needs a call of its own. Fetch it if it is what you want.\n${untrusted(page.redirect)}`;
    return { text, details: { url: url.href, redirect: page.redirect, ...source } };
  }
  pages.delete(url.href);
  pages.set(url.href, page);
  for (const oldest of [...pages.keys()].slice(0, -KEPT_PAGES)) pages.delete(oldest);
  const { text, details } = pageExcerpt(page, offset, maxChars);
  return { text, details: { ...details, ...source } };
}

async function fetchPage(start: URL, isGiven: boolean, run: Run): Promise<FetchedPage | { redirect: string }> {
  const rules = {
    allowHosts: run.config.web.allowHosts,
    resolve: systemResolver,
    mayFollow: (from: URL, to: URL) => gateWouldPass(isGiven, from, to, run),
  };
  const { url, body } = await withDeadline("Fetching the page", MAX_SECONDS, run.signal, async (signal) => {
    const { url, response } = await download(start, rules, signal);
    if (response?.ok === false) throw new Error(`${url.host} answered with HTTP status ${response.status}.`);
    return { url, body: response && (await readText(response)) };
  });
  if (!body) return { redirect: url.href };
  const text = body.isHtml ? await convertInWorker({ html: body.text, url: url.href }, run.signal) : body.text;
  // Before it is paged: a cut could hide a key from masking, and escaping makes text longer.
  return { url, text: inert(run.services.redactor.maskOwn(text)) };
}

/** If the person, a policy, a rule or a hook could refuse a redirect, it goes back to the model, whose next call passes the gate. */
async function gateWouldPass(isGiven: boolean, from: URL, to: URL, run: Run): Promise<boolean> {
  if (run.config.hostPolicy || isGuarded(run.project, "web_fetch") || ruleAgainstHost(run.project, to.hostname))
    return false;
  if (to.host === from.host) return true;
  // An open redirect would hand what the model put into its URL to any host.
  const effect = isGiven ? requestTo(to) : await fetchEffect(to, run);
  return unmetNeeds("web_fetch", effect, run.config, () => false).length === 0;
}

export function pageExcerpt({ url, text }: FetchedPage, offset: number, maxChars: number): ToolOutput {
  const details = { url: url.href, chars: text.length };
  if (text.trim() === "") return { text: "The page has no text. It may need JavaScript, which is not run.", details };
  if (offset >= text.length) throw new Error(`The page has only ${text.length} characters. Give a smaller offset.`);

  const rest = tail(text, text.length - offset);
  const most = head(rest, maxChars);
  const lineEnd = most.lastIndexOf("\n") + 1;
  const shown = most.length < rest.length && lineEnd > maxChars / 2 ? most.slice(0, lineEnd) : most;
  const end = text.length - rest.length + shown.length;
  const footer =
    end < text.length ? `\n[Characters ${offset} to ${end} of ${text.length}. Go on with offset ${end}.]` : "";
  return {
    text: `${untrusted(`URL: ${cutEnd(url.href, SHOWN_URL_CHARS)}\n\n${shown}`)}${footer}`,
    details: { ...details, nextOffset: footer ? end : null },
  };
}

const HTML = /^(text\/html|application\/xhtml\+xml)$/;
const TEXT = /^text\/|[/+-](json|ndjson|xml|yaml|toml|javascript|typescript|sh|sql)$/;
/** What servers call a file that they do not know, which source code often is. */
const UNKNOWN = "application/octet-stream";

const CHARSET = /charset\s*=\s*["']?([\w.:-]{1,40})/i;
/** HTML requires a declaration to be within this many bytes of the start. */
const PRELUDE_BYTES = 1024;

async function readText(response: Response): Promise<{ text: string; isHtml: boolean }> {
  const contentType = response.headers.get("content-type") ?? "";
  const type = /^[\w.+-]{1,20}\/[\w.+-]{1,80}/.exec(contentType)?.[0].toLowerCase() ?? UNKNOWN;
  const notText = new Error(`This is binary data (${type}). Only HTML and text can be read.`);
  if (type !== UNKNOWN && !TEXT.test(type)) throw notText;

  const bytes = await readBody(response);
  const isHtml = HTML.test(type);
  const metaTags = isHtml ? bytes.toString("latin1", 0, PRELUDE_BYTES).match(/<meta\b[^>]*/gi) : [];
  const charset = CHARSET.exec(`${contentType} ${metaTags?.join(" ")}`)?.[1] ?? "utf-8";
  const text = decoderFor(charset).decode(bytes);
  if (text.includes("\0")) throw notText;
  return { text, isHtml };
}

function decoderFor(charset: string): TextDecoder {
  try {
    return new TextDecoder(charset as Bun.Encoding);
  } catch {
    throw new Error(`The page is in an unknown character set, ${charset}. Try another source.`);
  }
}

async function convertInWorker(job: ConvertJob, signal: AbortSignal): Promise<string> {
  const answer = await inWorker<ConvertAnswer>(CONVERT_WORKER, job, MAX_CONVERT_SECONDS, signal).catch((error) => {
    signal.throwIfAborted();
    return { problem: messageOf(error) };
  });
  if ("problem" in answer) throw new Error(`The page cannot be converted: ${answer.problem}. Try another source.`);
  return answer.markdown;
}
