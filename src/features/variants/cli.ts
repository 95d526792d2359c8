/** `xagent variant`. */

import { variantRefOf } from "../../protocol/run-config.ts";
import { type AddSubcommand, subcommand } from "../../ui/cli/subcommand.ts";
import { localTime, patchText, print, table } from "../../ui/output.ts";
import type { VariantVersion } from "./schemas.ts";

interface Flags {
  json?: boolean;
  message?: string;
}

const versionTable = (versions: VariantVersion[]) =>
  table([
    ["VARIANT", "HEAD", "COMMITTED", "MESSAGE"],
    ...versions.map((one) => [variantRefOf(one), one.isHead ? "yes" : "", localTime(one.createdAt), one.message]),
  ]);

export const add: AddSubcommand = (program, cli) => {
  const variant = program
    .command("variant")
    .description(
      "Keep versions of the agent's instructions, skills and scripts. A variant's name is its scope, and its current version is its head.",
    );
  variant.addHelpText(
    "after",
    "\nExample:\n  xagent variant commit team ./team-variant\n  xagent run --variant team 'fix the build'",
  );
  const command = (usage: string, description: string, sample?: string) =>
    subcommand(variant, usage, description, sample).option("--json", "Print JSON.");

  command(
    "commit <scope> <folder>",
    "Store a folder as a new version of a variant, and make it the current one.",
    "team ./team-variant",
  )
    .option("-m, --message <text>", "Say what changed.")
    .action(async (scope: string, folder: string, flags: Flags) => {
      const made = await cli.client().call("variants.commit", { scope, folder, message: flags.message });
      await print(flags, made, () => `${variantRefOf(made)}\n`);
    });

  command("list", "List the variants, each with its current version.").action(async (flags: Flags) =>
    print(flags, await cli.client().call("variants.list", {}), ({ variants }) =>
      variants.length > 0 ? versionTable(variants) : "There are no variants. `xagent variant commit` makes one.\n",
    ),
  );

  command("log <scope>", "List a variant's versions, the latest first.", "team").action(
    async (scope: string, flags: Flags) =>
      print(flags, await cli.client().call("variants.log", { scope }), ({ versions }) => versionTable(versions)),
  );

  command("show <scope[@version]>", "Show a version's files.", "team").action(async (ref: string, flags: Flags) =>
    print(flags, await cli.client().call("variants.show", { variant: ref }), (shown) => {
      const list = table(shown.files.map(({ path, bytes }) => [path, `${bytes} bytes`]));
      const texts = shown.files.flatMap(({ path, text }) => (text === null ? [] : `${path}:\n${text.trimEnd()}\n`));
      return [versionTable([shown]), list, ...texts].join("\n");
    }),
  );

  command("diff <from> [to]", "Show what changed between two versions, or in one.", "team@3f9a team").action(
    async (first: string, second: string | undefined, flags: Flags) => {
      const diff = await cli.client().call("variants.diff", second ? { from: first, to: second } : { to: first });
      await print(flags, diff, () => patchText(diff.files));
    },
  );

  command("export <scope[@version]> <folder>", "Write a version's files into a new folder.", "team ./draft").action(
    async (ref: string, folder: string, flags: Flags) => {
      const done = await cli.client().call("variants.export", { variant: ref, folder });
      await print(flags, done, () => `Wrote ${variantRefOf(done)} to ${done.folder}\n`);
    },
  );

  command("restore <scope@version> [version]", "Make an earlier version the current one.", "team@3f9a").action(
    async (ref: string, version: string | undefined, flags: Flags) => {
      const head = await cli.client().call("variants.restore", { variant: version ? `${ref}@${version}` : ref });
      await print(flags, head, () => `The head is now ${variantRefOf(head)}\n`);
    },
  );
};
