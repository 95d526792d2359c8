import { ACCOUNT_STATE, type AddSubcommand, subcommand, whenStopped } from "../../ui/cli/subcommand.ts";

export const add: AddSubcommand = (program, cli) => {
  subcommand(
    program,
    "acp",
    "Serve an editor over the Agent Client Protocol, on stdio.",
    "   # as the agent's command, in the editor's settings",
  )
    .option(...ACCOUNT_STATE)
    .action(async (flags: { accountState?: string }) => {
      const stopped = whenStopped(cli);
      // The ACP SDK is large, and help and completions load this file too.
      const { serve } = await import("../acp/serve.ts");
      await serve(cli.runtime(flags), program.version() ?? "", stopped);
    });
};
