import { XagentError } from "../../protocol/errors.ts";
import type { Trust, TrustList } from "../../protocol/trust.ts";
import { projectContextAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { enabledFeatures } from "../../runtime/switches.ts";

export function listItems(cwd: string, services: Services): TrustList {
  const site = projectContextAt(cwd, services);
  const lists = enabledFeatures(services).flatMap((feature) => feature.needsTrust?.(site) ?? []);
  return {
    items: [...new Map(lists.flatMap((list) => list.items).map((item) => [item.id, item])).values()],
    problems: lists.flatMap((list) => list.problems),
  };
}

/** An id names content, so one that is no longer declared is refused: the person saw something else. */
export function decide(cwd: string, ids: string[], trust: Trust, services: Services): TrustList {
  const declared = new Set(listItems(cwd, services).items.map(({ id }) => id));
  const stale = ids.find((id) => !declared.has(id));
  if (stale !== undefined) {
    throw new XagentError(
      "not_found",
      `Nothing here has the id ${stale}. If it changed after it was shown, review it again with \`xagent trust\`.`,
    );
  }
  services.store.transaction(() => {
    for (const id of ids) services.store.trust.set(id, trust);
  });
  return listItems(cwd, services);
}
