import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { resolveCommand } from "../../ui/slash-commands.ts";
import { resolveClaims } from "./routes.ts";

const [PREFIXES, NAMES] = [
  ["kit", "wiki", "doctor", "skill", "x"],
  ["a", "b", "doctor"],
];

const claims = fc
  .array(
    fc.record({
      prefix: fc.constantFrom(...PREFIXES),
      names: fc.array(fc.constantFrom(...NAMES), { maxLength: 4 }),
      defaultPrompt: fc.constantFrom(undefined, ...NAMES),
    }),
    { maxLength: 5 },
  )
  .map((all) =>
    all.map(({ names, ...claim }, plugin) => ({
      ...claim,
      owner: `owner${plugin}`,
      candidates: names.map((name, file) => ({
        name,
        args: "[text]",
        kind: "template",
        source: `owner${plugin}`,
        path: `/${plugin}/${file}.md`,
      })),
    })),
  );
const shuffled = (items) => fc.shuffledSubarray(items, { minLength: items.length });
const inAnyOrder = (all) =>
  fc
    .tuple(...all.map((claim) => shuffled(claim.candidates).map((candidates) => ({ ...claim, candidates }))))
    .chain(shuffled);

test("the order of plugins and of their files changes nothing", async () => {
  const pairs = claims.chain((all) => fc.tuple(fc.constant(all), inAnyOrder(all)));
  const property = fc.property(pairs, ([one, other]) => {
    expect(JSON.stringify(resolveClaims(other))).toBe(JSON.stringify(resolveClaims(one)));
  });
  await fc.assert(property, { seed: 8, numRuns: 300 });
});

test("a route works exactly when it has one claimant, never bare, and a contest names its owners", async () => {
  const property = fc.property(claims, (all) => {
    const routes = resolveClaims(all);
    for (const name of NAMES) expect(resolveCommand(`/${name}`, routes, []).kind).toBe("error");
    for (const { owner, prefix, candidates, defaultPrompt } of all) {
      const hasPrefix = prefix !== "skill" && all.filter((claim) => claim.prefix === prefix).length === 1;
      const pathOf = (name) => {
        const files = candidates.filter((candidate) => candidate.name === name);
        return hasPrefix && files.length === 1 ? files[0].path : undefined;
      };
      for (const name of NAMES) expect(resolveCommand(`/${prefix}:${name}`, routes, []).route?.path).toBe(pathOf(name));
      expect(resolveCommand(`/${prefix}:`, routes, []).route?.path).toBe(pathOf(defaultPrompt));
      const loses =
        !hasPrefix || candidates.some(({ name }) => !pathOf(name)) || (defaultPrompt && !pathOf(defaultPrompt));
      expect(routes.problems.some(({ owners }) => owners.includes(owner))).toBe(!!loses);
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 300 });
});
