import { upTo } from "../../../ui/cli/flags.ts";
import { confirmed } from "../../../ui/cli/input.ts";
import { type AddSubcommand, EXIT, example } from "../../../ui/cli/subcommand.ts";
import { print, tell, writeOut } from "../../../ui/output.ts";
import { visible } from "../../../ui/plain.ts";
import { diffText } from "./present.ts";

export const addAdopt: AddSubcommand = (parent, cli) => {
  parent
    .command("adopt <id>")
    .addHelpText(...example("refine adopt refine_5d2c0b7e91a4f368"))
    .description("show a refinement's diff, then make its result the head")
    .option("--candidate <n>", "another composed variant than the selected one", upTo(16))
    .option("-y, --yes", "do not ask")
    .option("--json", "as JSON")
    .action(async (id: string, { candidate, ...flags }: { candidate?: number; yes?: boolean; json?: boolean }) => {
      const client = cli.client();
      const { scope, version, head, headHasMoved, files, lessons } = await client.call("refine.adopt", {
        id,
        candidate,
      });
      await (flags.json ? tell : writeOut)(`${diffText(files)}\nLessons for the library:\n${visible(lessons)}\n\n`);
      if (headHasMoved)
        tell(`The head of ${scope} has moved since ${id} started. The diff shows what would be undone.`);
      if (!(await confirmed(`Make ${scope}@${version} the head?`, flags))) {
        cli.exitCode = EXIT.workLeft;
        return;
      }
      const adopted = await client.call("refine.adopt", { id, candidate, head });
      const done = `The head is now ${scope}@${version}. Test it on other tasks:\n  ${adopted.evalCommand}\n`;
      await print(flags, adopted, () => done);
    });
};
