/** `xagent completions`. */
import { Argument, type Command, Option } from "commander";
import { firstSentence } from "../../lib/text.ts";
import { loadMethods } from "../../runtime/method-table.ts";
import type { AddSubcommand } from "../../ui/cli/subcommand.ts";
import { writeOut } from "../../ui/output.ts";
import { FEATURES } from "../features.ts";

/** Each script asks the executable, so none goes stale. With no answer, the shell completes file names. */
const SCRIPTS = {
  bash: `_xagent() {
  local IFS=$'\\n'
  COMPREPLY=($(xagent completions bash --line "\${COMP_LINE:0:COMP_POINT}" 2>/dev/null | cut -f1))
}
complete -o default -F _xagent xagent
`,
  zsh: `#compdef xagent
_xagent() {
  local -a found
  found=(\${(f)"$(xagent completions zsh --line "\${words[1,CURRENT-1]} $PREFIX" 2>/dev/null | tr '\\t' :)"})
  _describe xagent found || _files
}
if [[ $funcstack[1] == _xagent ]]; then _xagent; else compdef _xagent xagent; fi
`,
  fish: `function __xagent
  xagent completions fish --line (commandline -cp | string collect) 2>/dev/null
end
complete -c xagent -f -n 'count (__xagent) >/dev/null' -a '(__xagent)'
`,
};

type Candidate = [word: string, description?: string];

/** What may follow these words. */
async function candidates(program: Command, words: string[], wantsFlag: boolean): Promise<Candidate[]> {
  let command = program;
  let operands: string[] = [];
  let awaited: Option | undefined;
  for (const word of words) {
    const isValue = awaited?.required;
    awaited = isValue ? undefined : command.options.find(({ long, short }) => word === long || word === short);
    if (isValue || word.startsWith("-")) continue;
    const inner = operands.length === 0 ? command.commands.find((inner) => inner.name() === word) : undefined;
    [command, operands] = inner ? [inner, []] : [command, [...operands, word]];
  }
  const help = command.createHelp();
  if (awaited?.required) return (awaited.argChoices ?? []).map((choice) => [choice]);
  if (wantsFlag)
    return help
      .visibleOptions(command)
      .flatMap(({ long, description }) => (long ? [[long, firstSentence(description)]] : []));
  if (command.name() === "rpc") return (await rpcWords(operands)).map((word) => [word]);
  const choices = command.registeredArguments[operands.length]?.argChoices ?? [];
  const inner = operands.length === 0 ? help.visibleCommands(command) : [];
  return [
    ...choices.map((choice): Candidate => [choice]),
    ...inner.map((found): Candidate => [found.name(), firstSentence(found.description())]),
  ];
}

async function rpcWords(operands: string[]): Promise<string[]> {
  const names = ["serve", "schema", ...(await loadMethods(FEATURES)).keys()].map((name) => name.split("."));
  const matching = names.filter((parts) => operands.every((operand, at) => operand === parts[at]));
  return [...new Set(matching.flatMap((parts) => parts[operands.length] ?? []))];
}

export const add: AddSubcommand = (program) => {
  program
    .command("completions")
    .description("Print a script that completes xagent's commands and flags in bash, zsh or fish.")
    .addArgument(new Argument("<shell>").choices(Object.keys(SCRIPTS)))
    .addOption(new Option("--line <text>", "print what can end that command line").hideHelp())
    .addHelpText(
      "after",
      '\nExamples:\n  eval "$(xagent completions bash)"     # in ~/.bashrc\n  eval "$(xagent completions zsh)"      # in ~/.zshrc, after compinit\n  xagent completions fish | source      # in ~/.config/fish/config.fish',
    )
    .action(async (shell: keyof typeof SCRIPTS, { line }: { line?: string }) => {
      if (line === undefined) return writeOut(SCRIPTS[shell]);
      const words = line.trimStart().split(/\s+/).slice(1);
      const typed = words.pop() ?? "";
      const all = await candidates(program, words, typed.startsWith("-"));
      const found = all.filter(([word]) => word.startsWith(typed));
      return writeOut(found.map((candidate) => `${candidate.join("\t")}\n`).join(""));
    });
};
