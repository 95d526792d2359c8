import * as z from "zod";
import { XagentError } from "../../protocol/errors.ts";
import { Cwd, projectContextAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { allServersAt } from "./servers-at.ts";

export const Where = z.strictObject({
  cwd: Cwd,
  sessionId: z.string().optional().describe("To include the servers that are attached to it."),
});

export const Named = Where.extend({ name: z.string() });

export const serversFor = ({ cwd, sessionId }: z.infer<typeof Where>, services: Services) =>
  allServersAt({ ...projectContextAt(cwd, services), sessionId });

export function httpSpecOf(params: z.infer<typeof Named>, services: Services) {
  const { name, spec } = serversFor(params, services).named(params.name);
  if (spec.transport !== "stdio") return spec;
  throw new XagentError("invalid_request", `${name} is a local program, and has no sign-in. Put its key in its "env".`);
}
