import { projectContextAt, withRunOptions } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { settingsOf } from "../../runtime/session.ts";
import { expandCommand } from "../commands/index.ts";

type Request = { prompt: string } & Partial<Record<"cwd" | "sessionId" | "variant", string | undefined>>;

/** With the commands of the place where the run will start. */
export async function expandPrompt({ prompt, cwd, sessionId, variant }: Request, services: Services): Promise<string> {
  const { store } = services;
  const session = sessionId === undefined ? undefined : store.sessions.get(sessionId);
  const folder = cwd ?? session?.workingDirectory;
  // The launch refuses a request with no folder.
  if (folder === undefined) return prompt;
  const options = { variant: variant ?? (session && settingsOf(store, session.sessionId).variant) };
  return expandCommand(prompt, services, await withRunOptions(projectContextAt(folder, services), options));
}
