/** Which of the person's variables a sandboxed command goes without. */
import type { Boundary } from "../../protocol/pins.ts";
import type { Env } from "../config/home.ts";
import { isSecretVariable } from "../redaction/secret-names.ts";
import { coversAny } from "../workspace/globs.ts";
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
