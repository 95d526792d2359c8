/** Which of the person's variables a sandboxed command goes without. */

import { coversAny } from "../lib/globs.ts";
import type { Env } from "../lib/home.ts";
import { isSecretVariable } from "../lib/redaction/secret-names.ts";
import type { Boundary } from "../protocol/run-config.ts";
import { allGrants } from "./grants.ts";

/** Besides providers' keys, which are withheld outside the sandbox too. */
export function withheldVariables(env: Env, boundary: Boundary): string[] {
  const { keyVariables, passEnv } = boundary;
  const ofGrants = Object.values(allGrants(boundary)).flatMap((grant) => grant.env ?? []);
  return Object.keys(env)
    .filter((name) => ofGrants.includes(name) || isSecretVariable(name, env[name]))
    .filter((name) => !keyVariables.includes(name) && !coversAny(passEnv, name))
    .sort();
}
