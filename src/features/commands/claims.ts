/** Settles who has each command. A collision has no winner, so the order of the claims never matters. */

import { typedName } from "../../lib/text.ts";
import { describeProblem, type Routes } from "../../protocol/routes.ts";
import type { Offer } from "./templates.ts";

/** A plugin's or a built-in feature's claim to a prefix. Its offers are named without it. */
export interface Claim {
  owner: string;
  prefix: string;
  offers: Offer[];
  defaultPrompt?: string | undefined;
}

const sortedGroups = <Item>(items: Item[], keyOf: (item: Item) => string) =>
  [...Map.groupBy(items, keyOf)].sort(([a], [b]) => (a < b ? -1 : 1));

function refuse(routes: Routes, name: string, problem: string, owners: string[], path: string | null = null) {
  routes.problems.push({ problem, path, owners });
  routes.unavailable[`/${name}`] = describeProblem({ path, problem });
}

export function settleClaims(claims: Claim[]): Routes {
  const routes: Routes = { commands: [], problems: [], unavailable: {} };
  for (const [prefix, rivals] of sortedGroups(claims, ({ prefix }) => prefix)) {
    const owners = rivals.map(({ owner }) => owner).sort();
    const who = owners.join(" and ");
    const advice = "set another harness.commandPrefix in its package.json.";
    if (prefix === "skill") {
      const problem = `The prefix ${prefix} is reserved, so the commands of ${who} do not work. To use them, ${advice}`;
      routes.problems.push({ problem, path: null, owners });
    } else if (rivals.length > 1) {
      const problem = `${who} claim the prefix ${prefix}, so no /${prefix}: command works. Disable one, or ${advice}`;
      refuse(routes, `${prefix}:*`, problem, owners);
    } else for (const claim of rivals) grant(claim, routes);
  }
  return routes;
}

function grant({ owner, prefix, offers, defaultPrompt }: Claim, routes: Routes) {
  const prefixed = offers.map((offer) => ({ ...offer, name: `${prefix}:${offer.name}` }));
  settleOffers(prefixed, [owner], routes);
  if (defaultPrompt === undefined) return;
  const wanted = `${prefix}:${typedName(defaultPrompt.replace(/\.md$/i, ""))}`;
  const template = routes.commands.find(({ name }) => name === wanted);
  if (template) routes.commands.push({ ...template, name: `${prefix}:` });
  else {
    const problem = `The harness.defaultPrompt of ${owner}, "${defaultPrompt}", is not the name of exactly one working template of its own. Correct it.`;
    refuse(routes, `${prefix}:`, problem, [owner]);
  }
}

/** For offers of equal standing. */
export function settleOffers(offers: Offer[], owners: string[], routes: Routes, reservedNames: string[] = []) {
  for (const [name, rivals] of sortedGroups(offers, ({ name }) => name)) {
    if (rivals.length > 1) {
      const paths = rivals.map(({ path }) => path).sort();
      const problem = `${owners[0] ?? "A folder"} claims /${name} more than once, in ${paths.join(" and ")}. Rename all but one.`;
      refuse(routes, name, problem, owners);
      continue;
    }
    for (const { problem, ...route } of rivals) {
      const reserved = reservedNames.includes(name) && `/${name} is reserved for a built-in command. Rename the file.`;
      const why = reserved || problem;
      if (why) refuse(routes, name, why, owners, route.path);
      else routes.commands.push(route);
    }
  }
}
