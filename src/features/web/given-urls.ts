/** Whether a URL was given to the model. One that it made up could carry anything that it has read. */

import { loopbackAddresses } from "../../sandbox/network/local.ts";
import type { Store } from "../../store/store.ts";
import { MAX_URL_CHARS } from "./url.ts";

/** What prose and Markdown put right after a URL. */
const TRAILING = /[.,;:!?'*_)\]}]$/;
const MAX_TRAILING = 4;

/** With `mayLackScheme`, as people type: `example.com/docs`. */
export function standsIn(text: string, url: URL, mayLackScheme = false): boolean {
  const isIt = (typed: string) => URL.parse(typed)?.href.replace(/#.*/s, "") === url.href;
  return text.split(/[\s<>"`]+|\]\(/).some((word) => {
    if (word.length > 2 * MAX_URL_CHARS) return false;
    const start = word.search(/https?:\/\//i);
    if (start < 0 && !mayLackScheme) return false;
    let typed = start < 0 ? `${url.protocol}//${word.replace(/^[([{'*]+/, "")}` : word.slice(start);
    // A link may be followed at once by more text, or by another link.
    const asLinks = [...typed.matchAll(/\)/g)].slice(0, MAX_TRAILING).map(({ index }) => typed.slice(0, index));
    for (let cut = 0; cut < MAX_TRAILING && !isIt(typed) && TRAILING.test(typed); cut++) typed = typed.slice(0, -1);
    return [typed, ...asLinks].some(isIt);
  });
}

/** A subagent's task and a plan are the model's words. */
export function personGave(store: Store, sessionId: string, url: URL): boolean {
  const plans: string[] = [];
  return store.events.ofTypes(sessionId, ["run.started", "run.settled"]).some((event) => {
    if (event.type === "run.settled" && event.plan?.body) plans.push(event.plan.body);
    if (event.type !== "run.started" || event.parentRunId) return false;
    const said = [store.runs.inputs(event.runId).request, ...store.steering.delivered(event.runId)].join("\n");
    return standsIn(
      plans.reduce((text, plan) => text.replaceAll(plan, ""), said),
      url,
      true,
    );
  });
}

/** However often it was escaped, and whatever was done to its punctuation. */
const letters = (text: string) =>
  unescape(unescape(text))
    .toLowerCase()
    .replace(/[^a-z\d]/g, "");

/**
 * Whether a search or a page showed it, and did not merely repeat it from the model's own request. A site's links to
 * itself often carry parts of the request, so with `isStrict` they count only if the model had no hand in that.
 */
export function webGave(store: Store, sessionId: string, url: URL, isStrict = false): boolean {
  const requests = new Map<string, string>();
  return store.events.ofTools(sessionId, ["web_fetch", "web_search"]).some((event) => {
    const key = `${event.runId} ${event.callId}`;
    if (event.type === "tool.started") requests.set(key, letters(JSON.stringify(event.args) ?? ""));
    if (event.type !== "tool.completed" || event.isError) return false;
    const { text, details } = event;
    // Any site with an open redirect would otherwise vouch for any URL.
    if (details.redirect) return details.redirect === url.href && !!details.wasGiven;
    const page = URL.parse(String(details.url));
    if (isStrict && page?.host === url.host && !details.wasGiven) return false;
    // To fetch a page again, or its next part, says nothing new.
    if (page?.href === url.href) return true;
    const isEcho =
      url.host !== page?.host && requests.get(key)?.includes(letters(url.host + url.pathname + url.search));
    // The model can write what this machine serves.
    return !isEcho && standsIn(text, url) && !(page && loopbackAddresses(page.hostname).length > 0);
  });
}
