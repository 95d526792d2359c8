import * as z from "zod";
import { XagentError } from "../../protocol/errors.ts";
import { type Trust, TrustList } from "../../protocol/trust.ts";
import { defineMethod } from "../../runtime/method.ts";
import { Cwd, projectContextAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { enabledFeatures } from "../../runtime/switches.ts";

export const methods = {
  "trust.list": defineMethod({
    description: "Lists the hooks and servers that a project and the enabled plugins declare, trusted or not.",
    params: z.strictObject({ cwd: Cwd }),
    result: TrustList,
    handle: ({ cwd }, { services }) => listItems(cwd, services),
  }),

  "trust.grant": defineMethod({
    description:
      "Trusts items of `trust.list`, from the next run. Call it only once the person has seen their content.",
    params: z.strictObject({
      cwd: Cwd,
      ids: z.array(z.string()),
      unconfined: z.boolean().default(false).describe("Lets them run outside the sandbox."),
    }),
    result: TrustList,
    handle: ({ cwd, ids, unconfined }, { services }) =>
      decide(cwd, ids, unconfined ? "unconfined" : "trusted", services),
  }),

  "trust.revoke": defineMethod({
    description:
      "Declines items of `trust.list`, from the next run. The terminal asks about them again if they change.",
    params: z.strictObject({ cwd: Cwd, ids: z.array(z.string()) }),
    result: TrustList,
    handle: ({ cwd, ids }, { services }) => decide(cwd, ids, "declined", services),
  }),
};

async function listItems(cwd: string, services: Services): Promise<TrustList> {
  const project = projectContextAt(cwd, services);
  const found = await Promise.all(enabledFeatures(services).map((feature) => feature.needsTrust?.(project)));
  const lists = found.filter((list) => list !== undefined);
  return {
    items: [...new Map(lists.flatMap((list) => list.items).map((item) => [item.id, item])).values()],
    problems: lists.flatMap((list) => list.problems),
  };
}

/** An id names content, so one that is no longer declared is refused: the person saw something else. */
async function decide(cwd: string, ids: string[], trust: Trust, services: Services): Promise<TrustList> {
  const declared = new Set((await listItems(cwd, services)).items.map(({ id }) => id));
  const stale = ids.find((id) => !declared.has(id));
  if (stale !== undefined) {
    throw new XagentError(
      "not_found",
      `Nothing here has the id ${stale}. If it changed after it was shown, review it again with \`xagent trust\`.`,
    );
  }
  services.store.transaction(() => {
    for (const id of ids) services.store.sql.run("INSERT OR REPLACE INTO trust VALUES (?, ?)", id, trust);
  });
  return listItems(cwd, services);
}
