import { expect, test } from "bun:test";
import { LEVELS } from "../../shell.ts";
import { runCampaign } from "../campaign.ts";
import { FUZZERS } from "./fuzzers.ts";

/** Each outcome must be reached, or the damage is too light or too heavy to test anything. */
const RUNS = [
  ["patches", 2_000, ["refused", "misplaced", "applied", "inflated"]],
  ["frontmatter", 2_000, ["refused", "fields", "profile", "inflated"]],
  ["plans", 1_000, ["invalid", "blocked", "plan_ready", "inflated"]],
  ["sketches", 300, ["refused", "drawn", "inflated"]],
  ["frames", 1_000, ["refused", "opened"]],
  ["rpc", 2, ["parse_error", "invalid_message", "invalid_params", "not_found", "answered"]],
  ...(process.platform === "linux" ? [["shim", 3, ["refused", "read"]]] : []),
  ...(LEVELS.length === 2
    ? [["calls", 8, ["ordinary worked", "ordinary failed", "hostile worked", "hostile failed"]]]
    : []),
];

test.each(RUNS)("fuzzing %s, %i cases", async (name, cases, outcomes) => {
  expect(await runCampaign(FUZZERS[name], cases)).toContainKeys(outcomes);
});
