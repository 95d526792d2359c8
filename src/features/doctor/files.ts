/** The files of the set-up that the features find. The welcome asks for them, so this loads none of the checks. */

import * as z from "zod";
import { FoundFile } from "../../protocol/trust.ts";
import { defineMethod } from "../../runtime/method.ts";
import { Cwd, projectContextAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { enabledFeatures } from "../../runtime/switches.ts";

export const methods = {
  "doctor.files": defineMethod({
    description: "Lists the files of instructions, skills, servers and the like, and what in them was not understood.",
    params: z.strictObject({ cwd: Cwd }),
    result: z.object({ files: z.array(FoundFile) }),
    handle: async ({ cwd }, { services }) => ({ files: await findFiles(cwd, services) }),
  }),
};

export async function findFiles(cwd: string, services: Services): Promise<FoundFile[]> {
  const project = projectContextAt(cwd, services);
  const found = await Promise.all(enabledFeatures(services).map((feature) => feature.foundFiles?.(project)));
  const files = found.flatMap((list) => list ?? []);
  return files.length > 0 ? services.redactor.redactDeep(files) : [];
}
