import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { flagsFor, unmetNeeds } from "./permissions.ts";

const asks = (effect, config, remembered = false) =>
  unmetNeeds("tool", effect, { allow: [], attended: true, ...config }, () => remembered).length > 0;

test.each([
  ["own", false, false],
  ["read", false, false],
  ["workspace", true, false],
  ["network", true, false],
  ["external", true, true],
  ["outside", true, true],
])("%s asks in ask mode: %p, in auto: %p, and never with Full Permission", (kind, inAsk, inAuto) => {
  expect(["ask", "auto", "full"].map((permission) => asks({ kind }, { permission }))).toEqual([inAsk, inAuto, false]);
});

const effects = fc.record({
  kind: fc.constantFrom("workspace", "network", "external", "outside"),
  subject: fc.option(fc.constant("edits"), { nil: undefined }),
  grants: fc.subarray([{ name: "ssh" }, { name: "gh" }]),
});
const terms = fc.record({
  permission: fc.constantFrom("ask", "auto"),
  allow: fc.subarray(["tool", "ssh", "gh"]),
  attended: fc.boolean(),
});

test("nothing given in advance covers outside, and nothing remembered covers an unattended run", async () => {
  await fc.assert(
    fc.property(effects, terms, (effect, config) => {
      expect(asks({ ...effect, kind: "outside" }, config, true)).toBe(true);
      const alone = { ...config, attended: false };
      expect(asks(effect, alone, true)).toBe(asks(effect, alone, false));
    }),
    { seed: 1 },
  );
});

test("the flags that a refusal names would have allowed the call", async () => {
  await fc.assert(
    fc.property(effects, terms, (effect, config) => {
      const needs = unmetNeeds("tool", effect, config, () => false);
      fc.pre(needs.length > 0);
      const flags = flagsFor(needs).replace(/ \(.*/, "");
      const permission = { "--full-permission": "full", "--auto": "auto" }[flags] ?? config.permission;
      const allow = [...config.allow, ...flags.split(" ")];
      expect(asks(effect, { ...config, permission, allow })).toBe(false);
    }),
    { seed: 1 },
  );
});

test("allowing a tool does not allow its grants", () => {
  expect(asks({ kind: "workspace", grants: [{ name: "ssh" }] }, { permission: "auto", allow: ["tool"] })).toBe(true);
});
