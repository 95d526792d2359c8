import { unmetNeeds } from "../../agent/permissions.ts";
import type { ToolOutput } from "../../agent/tool.ts";
import { inert, untrusted } from "../../agent/untrusted.ts";
import { cutEnd, head, tail } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import type { CallContext } from "../../runtime/tool.ts";
import { systemResolver } from "../../sandbox/network/addresses.ts";
import { isGuarded } from "../hooks/index.ts";
import { convert } from "./convert.ts";
import { withDeadline } from "./deadline.ts";
import { download } from "./download.ts";
import { fetchEffect, wasGiven } from "./fetch-effect.ts";
import { readText } from "./text.ts";
import { requestTo } from "./url.ts";

const MAX_SECONDS = 30;
const KEPT_PAGES = 8;
const SHOWN_URL_CHARS = 300;

interface Page {
  url: URL;
  text: string;
}

/** A run's latest pages, so that an offset counts in the text that gave it, and costs no second request. */
const keptPages = () => new Map<string, Page>();

export async function readPage(url: URL, offset: number, { run, maxChars }: CallContext): Promise<ToolOutput> {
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
  const { text, details } = excerpt(page, offset, maxChars);
  return { text, details: { ...details, ...source } };
}

async function fetchPage(start: URL, isGiven: boolean, run: Run): Promise<Page | { redirect: string }> {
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
  const text = body.isHtml ? await convert({ html: body.text, url: url.href }, run.signal) : body.text;
  // Before it is paged: a cut could hide a key from masking, and escaping makes text longer.
  return { url, text: inert(run.services.redactor.maskOwn(text)) };
}

/** A redirect on which a person, a policy or a hook would have a say goes back to the model, and so through the gate. */
async function gateWouldPass(isGiven: boolean, from: URL, to: URL, run: Run): Promise<boolean> {
  if (run.config.hostPolicy || isGuarded(run, "web_fetch")) return false;
  if (to.host === from.host) return true;
  // An open redirect would hand what the model put into its URL to any host.
  const effect = isGiven ? requestTo(to) : await fetchEffect(to, run);
  return unmetNeeds("web_fetch", effect, run.config, () => false).length === 0;
}

export function excerpt({ url, text }: Page, offset: number, maxChars: number): ToolOutput {
  const details = { url: url.href, chars: text.length };
  if (text.trim() === "") return { text: "The page has no text. It may need JavaScript, which is not run.", details };
  if (offset >= text.length) throw new Error(`The page has only ${text.length} characters. Give a smaller offset.`);

  const rest = tail(text, text.length - offset);
  const most = head(rest, maxChars);
  const lineEnd = most.lastIndexOf("\n") + 1;
  const shown = most.length < rest.length && lineEnd > maxChars / 2 ? most.slice(0, lineEnd) : most;
  const end = text.length - rest.length + shown.length;
  const wayOn =
    end < text.length ? `\n[Characters ${offset} to ${end} of ${text.length}. Go on with offset ${end}.]` : "";
  return {
    text: `${untrusted(`URL: ${cutEnd(url.href, SHOWN_URL_CHARS)}\n\n${shown}`)}${wayOn}`,
    details: { ...details, nextOffset: wayOn ? end : null },
  };
}
