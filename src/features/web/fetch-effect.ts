/** What the gate is told of a fetch. A URL carries data out, so the model's own URLs go only to hosts that are allowed. */
import type { Effect } from "../../agent/tool.ts";
import { rulesOfRun } from "../../runtime/approvals.ts";
import type { Run } from "../../runtime/feature.ts";
import { isPublic } from "../../sandbox/network/addresses.ts";
import {
  ANY_HOST,
  allows,
  bareHost,
  destinationOf,
  isAddress,
  pinnedRules,
  ruleFor,
} from "../../sandbox/network/rules.ts";
import { isException } from "./addresses.ts";
import { personGave, webGave } from "./given-urls.ts";
import { requestTo } from "./url.ts";

/** Whether it can hold nothing of the model's, so that wherever it leads learns nothing. */
export const wasGiven = (url: URL, { services: { store }, sessionId }: Run) =>
  personGave(store, sessionId, url) || webGave(store, sessionId, url, true);

export async function fetchEffect(url: URL, run: Run): Promise<Effect> {
  const { config, services, sessionId } = run;
  const effect = requestTo(url);
  const destination = destinationOf(url);
  if (!destination) throw new Error(`${url.host} is not the name of a host. Check the URL.`);
  if (config.permission === "full") return effect;
  if (personGave(services.store, sessionId, url)) return { ...effect, isChosen: true };

  // Such an address is fetched only as an exception, so a yes to it would be of no use.
  const isLocal = url.hostname === "localhost" || (isAddress(url.hostname) && !isPublic(bareHost(url.hostname)));
  if (isLocal || isException(url, config.web.allowHosts) || pinnedRules(config.sandbox).includes(ANY_HOST))
    return effect;
  if (allows(rulesOfRun(run), destination)) return { ...effect, isChosen: true };
  if (config.attended && run.approvals.isRemembered(effect.subject ?? "")) return effect;
  if (webGave(services.store, sessionId, url)) return effect;

  const { Registries } = await import("../../sandbox/registries/hosts.ts");
  if (await new Registries(services, config.sandbox).include(destination)) return { ...effect, isChosen: true };
  const why = "The URL is the model's own, from no message, search result or page, and its host is not allowed";
  return { ...effect, isChosen: true, host: ruleFor(destination), why };
}
