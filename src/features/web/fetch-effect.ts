/** A fetch's effect, for the gate. A URL can carry data out, so one that the model made up needs an allowed host. */
import type { Effect } from "../../agent/tool.ts";
import { rulesOfRun } from "../../runtime/approvals.ts";
import type { Run } from "../../runtime/feature.ts";
import { isPublic } from "../../sandbox/network/addresses.ts";
import { loopbackAddresses } from "../../sandbox/network/local.ts";
import {
  ANY_HOST,
  allows,
  bareHost,
  destinationOf,
  isAddress,
  pinnedRules,
  ruleFor,
} from "../../sandbox/network/rules.ts";
import { Registries } from "../../sandbox/registries/hosts.ts";
import type { Store } from "../../store/store.ts";
import { isAllowedHost } from "./download.ts";
import { MAX_URL_CHARS, requestTo } from "./url.ts";

/** Whether the URL came from the person or the web. It then holds no data from the model, so it may lead anywhere. */
export const wasGiven = (url: URL, { services: { store }, sessionId }: Run) =>
  isFromPerson(store, sessionId, url) || isFromWeb(store, sessionId, url, true);

export async function fetchEffect(url: URL, run: Run): Promise<Effect> {
  const { config, services, sessionId } = run;
  const effect = requestTo(url);
  const destination = destinationOf(url);
  if (!destination) throw new Error(`${url.host} is not the name of a host. Check the URL.`);
  if (run.approvals.permission() === "full") return effect;
  if (isFromPerson(services.store, sessionId, url)) return { ...effect, isChosen: true };

  // Such an address is fetched only as an exception, so approving it would not help.
  const isLocal = url.hostname === "localhost" || (isAddress(url.hostname) && !isPublic(bareHost(url.hostname)));
  if (isLocal || isAllowedHost(url, config.web.allowHosts) || pinnedRules(config.sandbox).includes(ANY_HOST))
    return effect;
  if (allows(rulesOfRun(run), destination)) return { ...effect, isChosen: true };
  if (config.attended && run.approvals.isRemembered(effect.subject ?? "")) return effect;
  if (isFromWeb(services.store, sessionId, url)) return effect;

  if (await new Registries(services, config.sandbox).include(destination)) return { ...effect, isChosen: true };
  const why = "The URL is the model's own, from no message, search result or page, and its host is not allowed";
  return { ...effect, isChosen: true, host: ruleFor(destination), why };
}

/** Whether the person wrote the URL. A subagent's task and a plan do not count, since the model wrote them. */
function isFromPerson(store: Store, sessionId: string, url: URL): boolean {
  const plans: string[] = [];
  return store.events.ofTypes(sessionId, ["run.started", "run.settled"]).some((event) => {
    if (event.type === "run.settled" && event.plan?.body) plans.push(event.plan.body);
    if (event.type !== "run.started" || event.parentRunId) return false;
    const said = [store.runs.inputs(event.runId).request, ...store.steering.delivered(event.runId)].join("\n");
    return containsUrl(
      plans.reduce((text, plan) => text.replaceAll(plan, ""), said),
      url,
      true,
    );
  });
}

/** Only letters and digits, so that escaping or changed punctuation makes no difference. */
const letters = (text: string) =>
  unescape(unescape(text))
    .toLowerCase()
    .replace(/[^a-z\d]/g, "");

/**
 * Whether a search or a page showed it, and did not merely repeat it from the model's own request. A site's links to
 * itself often carry parts of the request, so with `isStrict` they count only if that request's URL was given too.
 */
function isFromWeb(store: Store, sessionId: string, url: URL, isStrict = false): boolean {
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
    return !isEcho && containsUrl(text, url) && !(page && loopbackAddresses(page.hostname).length > 0);
  });
}

/** What prose and Markdown put right after a URL. */
const TRAILING = /[.,;:!?'*_)\]}]$/;
const MAX_TRAILING = 4;

/** With `mayLackScheme`, as people type: `example.com/docs`. */
export function containsUrl(text: string, url: URL, mayLackScheme = false): boolean {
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
