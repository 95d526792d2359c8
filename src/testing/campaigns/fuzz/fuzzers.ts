import { fuzzCalls } from "./calls.ts";
import { fuzzFrame } from "./frames.ts";
import { fuzzFrontmatter } from "./frontmatter.ts";
import { fuzzPatch } from "./patches.ts";
import { fuzzPlan } from "./plans.ts";
import { fuzzRpc } from "./rpc.ts";
import { fuzzShim } from "./shim.ts";
import { fuzzSketch } from "./sketches.ts";

/** A case of `rpc`, `shim` or `calls` is one process with 1,000 inputs. Any other is one input. */
export const FUZZERS = {
  patches: fuzzPatch,
  frontmatter: fuzzFrontmatter,
  plans: fuzzPlan,
  sketches: fuzzSketch,
  frames: fuzzFrame,
  rpc: fuzzRpc,
  shim: fuzzShim,
  calls: fuzzCalls,
};
