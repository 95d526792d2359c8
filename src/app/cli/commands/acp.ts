import { ACCOUNT_STATE, type AddCommand, example } from "../command.ts";
import { whenStopped } from "../signals.ts";

export const add: AddCommand = (program, cli) => {
  program
    .command("acp")
    .addHelpText(...example("acp    # as the agent's command, in the editor's settings"))
    .description("serve an editor over the Agent Client Protocol, on stdio")
    .option(...ACCOUNT_STATE)
    .action(async (flags: { accountState?: string }) => {
      const stopped = whenStopped(cli);
      const { serve } = await import("../../acp/serve.ts");
      await serve(cli.harness(flags), program.version() ?? "", stopped);
    });
};
