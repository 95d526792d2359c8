/** `xagent attach`: the terminal, opened on the session of a run. */
import type { Client } from "../../runtime/client.ts";
import { ACCOUNT_STATE, type AddSubcommand, subcommand, usageError } from "../../ui/cli/subcommand.ts";
import { launchTerminal } from "./terminal.ts";

export const add: AddSubcommand = (program, cli) => {
  subcommand(program, "attach", "Open a run in the terminal. Leaving does not stop it.", "run_1f2e9c04b7d3a865")
    .argument("[id]", "Name a run or a session. The default is the run that most needs you.")
    .option(...ACCOUNT_STATE)
    .action((id: string | undefined, { accountState }: { accountState?: string }) =>
      launchTerminal(cli, {
        accountState,
        chooseSession: async (client) => ({ sessionId: await sessionOf(client, id), isAttaching: true }),
      }),
    );
};

async function sessionOf(client: Client, id: string | undefined) {
  if (id?.startsWith("ses_")) return id;
  if (id !== undefined) return (await client.call("runs.find", { runId: id })).sessionId;

  const { runs } = await client.call("runs.list", {});
  const root = (await client.call("workspace.status", { cwd: "." }).catch(() => undefined))?.root;
  const [here, live] = [runs.filter((run) => run.workspaceRoot === root), runs.filter((run) => !run.endedAt)];
  const liveHere = live.filter((run) => here.includes(run));
  const candidates = liveHere.length > 0 ? liveHere : live;
  const run =
    candidates.find(({ status }) => status.startsWith("waiting")) ??
    candidates[0] ??
    // Only this list knows that a run in a worktree belongs to the project.
    (await client.call("ps.list", { ended: 100 })).runs.find(({ project }) => project === root) ??
    here[0];
  if (run) return run.sessionId;
  throw usageError(
    runs.length > 0
      ? "No run is working, and none has run in this project. `xagent ps` lists those of other projects: name one by its id."
      : 'There is no run to attach to. Start one with: xagent run --detach "your request"',
  );
}
