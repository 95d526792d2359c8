import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { resolveLimits } from "../../runtime/config.ts";
import { resolveSubagentLimits } from "./children.ts";
import { childConfig } from "./spawn.ts";

const TOOLS = ["read", "write", "edit", "bash", "web_fetch", "ask_user", "spawn_subagent", "ticket"];
const OPTIONAL = { web: ["web_fetch"] };
const maybe = (arbitrary, nil) => fc.option(arbitrary, { nil });

const parents = fc.record({
  tools: fc.subarray(TOOLS),
  features: fc.subarray(["web"]),
  plugins: fc.subarray([{ name: "kit" }]),
  permission: fc.constantFrom("ask", "auto", "full"),
  allow: fc.subarray(["bash", "ssh"]),
  attended: fc.boolean(),
  plan: fc.boolean(),
  planShell: fc.boolean(),
  hostPolicy: fc.boolean(),
  fastMode: fc.boolean(),
  sandbox: fc.record({ root: fc.string(), network: fc.boolean() }),
  limits: fc
    .record({ toolCalls: fc.nat(400), minutes: fc.nat(90), costUsd: fc.nat(3) })
    .map((given) => resolveLimits(1e6, given)),
  subagents: fc.record({ maxDepth: fc.nat(5) }).map(resolveSubagentLimits),
  subagent: fc.constant(null),
});
const children = fc.record({
  title: fc.constant("Child"),
  tools: maybe(fc.subarray([...TOOLS, "unknown"]), undefined),
  profile: maybe(
    fc.record({
      name: fc.constant("p"),
      tools: maybe(fc.subarray([...TOOLS, "Unknown"]), null),
      plugins: maybe(fc.subarray(["web", "browser", "kit"]), null),
      disallowedTools: fc.subarray(TOOLS, { maxLength: 2 }),
    }),
    undefined,
  ),
});

test("a child never has more than its parent, at any depth", async () => {
  const property = fc.property(parents, fc.array(children, { minLength: 1, maxLength: 3 }), (top, line) => {
    let parent = top;
    for (const child of line) {
      const { config, unavailableTools } = childConfig(parent, child, OPTIONAL);
      for (const list of [parent.tools, child.tools, child.profile?.tools]) {
        expect(config.tools.filter((tool) => list && !list.includes(tool))).toEqual([]);
      }
      const barred = [
        "ask_user",
        ...(child.profile?.disallowedTools ?? []),
        ...(config.features.includes("web") ? [] : ["web_fetch"]),
      ];
      expect(config.tools.filter((tool) => barred.includes(tool))).toEqual([]);
      expect(config.features.filter((id) => !parent.features.includes(id))).toEqual([]);
      expect(parent.plugins).toEqual(expect.arrayContaining(config.plugins));
      if (child.profile?.plugins?.includes("kit") === false) expect(config.plugins).toEqual([]);
      if (config.tools.includes("spawn_subagent"))
        expect(config.subagent.depth).toBeLessThan(Math.min(3, top.subagents.maxDepth));
      for (const tool of child.tools ?? []) expect(unavailableTools.includes(tool)).toBe(!config.tools.includes(tool));

      const { permission, allow, attended, plan, planShell, hostPolicy, sandbox } = parent;
      expect(config).toMatchObject({
        permission,
        allow,
        attended,
        plan,
        planShell,
        hostPolicy,
        sandbox,
        fastMode: false,
      });
      for (const key of ["toolCalls", "minutes", "costUsd"]) {
        expect(config.limits[key] || Infinity).toBeLessThanOrEqual(parent.limits[key] || Infinity);
      }
      parent = config;
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 400 });
});

test("a list that names edit covers apply_patch", () => {
  const parent = {
    ...{ tools: ["read", "apply_patch"], features: [], plugins: [] },
    limits: {},
    subagents: resolveSubagentLimits(),
  };
  expect(childConfig(parent, { tools: ["edit"] }, {})).toMatchObject({
    config: { tools: ["apply_patch"] },
    unavailableTools: [],
  });
  expect(childConfig(parent, { profile: { disallowedTools: ["edit"] } }, {}).config.tools).toEqual(["read"]);
});
