/** Flags and commands that people bring from Claude Code, Codex, opencode and pi, each with what to use here. */

const RUN = 'For one request with no terminal, use: xagent run "your request"';
const RESUME = "Use --continue for the latest session, or --session <id>. `xagent sessions` lists them.";
const MODES = "Use --auto for sandboxed work, --plan to change nothing, or --full-permission.";
const SIGN_IN = "Use `xagent login`, `xagent logout` or `xagent models`.";
const PROFILES = "Profiles are for subagents: see `xagent agents`. For the agent itself, use --variant.";
const DOCTOR = "`xagent doctor` checks the set-up, and `xagent runs show <id>` shows what a run did.";
const SETTINGS = "Settings are in ~/.xagent/config.json, or under $XAGENT_HOME. `xagent config schema` lists them.";
const PLUGINS = "Use `xagent plugins add <folder or git URL>`, and `enable`, `disable` or `remove`.";
const FORK = "`xagent sessions fork <id>` prints a new session's id. Open it with --session <id>.";
const EXPORT = "Use `xagent sessions export <id>`.";
const REMOTE = "Use --remote-control for a phone, `xagent rpc` for a program, or `xagent acp` for an editor.";

/** A command's `<word>` stands for at most one more word, and its `...` for any number. With more it is a prompt. */
export const HABITS: [typed: string, advice: string][] = [
  ["-p, --print, exec ..., e <word>", RUN],
  ["--prompt", 'Give the prompt with no flag, as in: xagent "your request"'],
  ["chat, start, -i, --interactive", "`xagent` alone opens the terminal. To add a file, write @path in the prompt."],
  ["-c", "Use --continue for the latest session. Settings are in ~/.xagent/config.json."],
  ["-r, --resume, --last, --session-id, resume <word>", RESUME],
  ["-s", "Use --session <id> for a session. The sandbox is always on: see --auto, --plan and --full-permission."],
  ["--fork, --fork-session, fork <word>", FORK],
  ["-n, --name, --title", "Use `xagent sessions rename <id> <name>`."],
  ["--export, export <word>", EXPORT],
  ["list, ls", "`xagent sessions` lists the sessions, and `xagent plugins` the plugins."],
  [
    "--ephemeral, --no-session, --no-session-persistence, archive, delete, purge, rm",
    "Every session is stored. `xagent sessions remove <id>` deletes one.",
  ],
  [
    "--json, --output-format, --format, --include-partial-messages",
    "Use `xagent run --json`, which prints one event a line and then the result.",
  ],
  ["--mode, --input-format", "Use `xagent run --json` for events, or `xagent rpc` to send requests as JSON."],
  ["-o, --output-last-message", 'The answer alone is on stdout, as in: xagent run "your request" > answer.md'],
  ["--json-schema, --output-schema", "Use `xagent run --output-schema <file>`."],
  ["-f, --file, --image", "Use `xagent run --attach <file>`. In the terminal, write @path."],
  ["--bg, --background", "Use `xagent run --detach`, and then `xagent ps` or `xagent attach`."],
  ["status, logs", "`xagent ps` lists what is running, and `xagent attach <id>` opens it."],
  ["stop, kill", "Use `xagent runs interrupt <id>`."],
  ["queue", "Use `xagent runs steer <id> <text>`."],
  ["stats", "Use /usage in the terminal."],
  ["--max-budget-usd", "Use `xagent run --max-cost <usd>`."],
  ["--max-turns", "Use `xagent run --max-tool-calls <n>`."],
  ["-a, --permission-mode, --ask-for-approval, --sandbox, --full-auto, --approve-for-me, --restricted", MODES],
  [
    "--yolo, --dangerously-skip-permissions, --allow-dangerously-skip-permissions, --dangerously-bypass-approvals-and-sandbox",
    "Use --full-permission. --auto is enough for sandboxed work in the workspace.",
  ],
  ["--allowedTools, --allowed-tools", "Use --allow <tool|grant>, or --auto for all sandboxed work."],
  [
    "-t, --tools, --no-tools, --exclude-tools, --disallowedTools, --disallowed-tools, --search, --chrome, --no-chrome, --no-mcp, --enable, --disable, features",
    "`xagent plugins` lists the optional features, and `enable` and `disable` switch them. --plan changes nothing.",
  ],
  ["--trust, --approve, --dangerously-bypass-hook-trust", "Use `xagent trust`."],
  ["--skip-git-repo-check", "Leave it out: xagent works in any folder."],
  ["-C, --cd, --dir", "Use --cwd <dir>."],
  ["-w", "Use --worktree, or --worktree=<name>."],
  [
    "--provider, --oss, --local-provider, --models, --list-models",
    "Use --model <provider/id>. `xagent models` lists them.",
  ],
  ["--thinking", "Use --effort <level>."],
  ["--fallback-model", "Set fallbackModels in ~/.xagent/config.json."],
  ["--api-key, auth <word>, providers <word>, setup, setup-token", SIGN_IN],
  ["--profile", "Use --account <name> for another account, or --variant for other instructions."],
  ["--agent, --agents", PROFILES],
  [
    "--system-prompt, --append-system-prompt, init",
    "Put instructions in AGENTS.md, or in a variant: see `xagent variant`.",
  ],
  ["--config, --settings, --setting-sources, --session-dir, --agent-dir", SETTINGS],
  ["--mcp-config, --strict-mcp-config", "Use `xagent mcp add`, or the project's .mcp.json."],
  ["-e, --extension, --plugin-dir, --plugin-url, install, uninstall, remove", PLUGINS],
  [
    "--skill, --prompt-template, --command",
    "`xagent skills` lists the skills. Start the prompt with /name to use a template.",
  ],
  ["import", "There is nothing to import: xagent reads other agents' files in place. `xagent doctor` lists them."],
  ["--ide, --remote, --port, serve, web, app-server, remote-control", REMOTE],
  ["-d, --debug, --verbose, --print-logs, --log-level, debug, sandbox", DOCTOR],
  ["update, upgrade", "Install the new release as you did this one. For plugins, use `xagent plugins update`."],
  ["-v, version", "Use `xagent --version`."],
];

const FORMS = HABITS.flatMap(([typed, advice]) => typed.split(", ").map((form) => ({ form, advice })));

/** `typed` may carry a value, as in `--format=json`, or be several short flags in one word. */
export function adviceForFlag(typed: string) {
  const flag = typed.startsWith("--") ? typed.split("=")[0] : typed.slice(0, 2);
  return FORMS.find(({ form }) => form === flag)?.advice;
}

export function adviceForCommand([first, ...rest]: string[]) {
  const forms = [`${first} ...`, rest.length <= 1 && `${first} <word>`, rest.length === 0 && first];
  return first?.startsWith("-") ? undefined : FORMS.find(({ form }) => forms.includes(form))?.advice;
}

/** Commander's error for an unknown flag of `xagent` or `xagent run`, with advice in place of its guess. */
export function withAdvice(error: string, args: string[]): string {
  const [line, flag] = /^error: unknown option '([^\n]*)'/.exec(error) ?? [];
  const advice = flag && (adviceForCommand(args.slice(0, 1)) ?? adviceForFlag(flag));
  return advice ? `${line}\n${advice}\n` : error;
}
