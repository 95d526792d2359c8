import type { AvailableCommand } from "@agentclientprotocol/sdk";
import type { Client } from "../../runtime/client.ts";
import { plainLine } from "../../ui/plain.ts";

/** The templates and skills. The built-in commands are the terminal's: an editor has controls of its own for them. */
export async function availableCommands(client: Client, sessionId: string, cwd: string): Promise<AvailableCommand[]> {
  const { variant } = await client.call("sessions.settings", { sessionId });
  const { commands } = await client.call("commands.list", { cwd, variant: variant ?? undefined });
  return commands
    .filter(({ kind }) => kind !== "built-in")
    .map(({ name, description, args }) => ({
      name,
      description: plainLine(description, 200),
      input: { hint: plainLine(args ?? "", 100) },
    }));
}
