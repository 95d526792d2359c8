/** How an approval is put to the person, so that the terminal and the phone ask the same thing. */

import { exactly } from "../lib/text.ts";
import type { Action, Answer, Decision } from "../protocol/decisions.ts";
import type { Permission } from "../protocol/run-config.ts";

/** The arguments that a command or an address, with its warnings, already shows. */
const SHOWN_OTHERWISE = ["command", "url", "scope", "grants"];

export function titleOf({ tool, waiting, action }: Decision<"approval">): string {
  const { command, diff, url, effect, hosts } = action;
  const isOutside = effect === "outside";
  if (hosts && command !== undefined)
    return `Let this ${waiting ?? "command"} reach ${hosts.length > 1 ? "these hosts" : "this host"}?`;
  if (command !== undefined) return isOutside ? "Run outside the sandbox?" : "Run this command?";
  if (diff) return isOutside ? "Write outside the workspace?" : "Make this change?";
  return url === undefined ? `Use ${exactly(tool)}?` : "Reach this address?";
}

export const warningsOf = ({ reason, grants = [], hosts = [] }: Action) =>
  [
    hosts.map((host) => `Host: ${host}`),
    reason ?? [],
    grants
      .filter(({ name }) => !hosts.some((host) => name === `net:${host}`))
      .map(({ name, exposes }) => `The ${name} grant exposes: ${exposes}`),
  ].flat();

/** What the command, the address or the diff leaves unsaid. */
export function detailsOf({ command, url, diff, paths = [], args }: Action): string[] {
  if (diff) return [];
  const isShown = (command ?? url) !== undefined;
  const rest = Object.entries(typeof args === "object" && args !== null ? args : { input: args })
    .filter(([name, value]) => !isShown || !(SHOWN_OTHERWISE.includes(name) || value === false))
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value, null, 2)}`);
  return [...paths, ...rest];
}

export const sandboxNote = ({ command, effect, grants = [] }: Action) =>
  command === undefined || effect === "outside"
    ? undefined
    : `It runs in the sandbox${grants.length > 0 ? ", with that access added" : ""}.`;

interface Choice {
  remember: NonNullable<Answer["remember"]>;
  label: string;
  /** What it allows from now on, in more words than the label has. */
  covers: string;
}

/** The ways to say yes for more than this once. */
export function rememberChoices({ action, rememberable, subjects = [], sandboxed }: Decision<"approval">): Choice[] {
  if (action.hosts) return HOST_CHOICES;
  const words = subjects.map((subject) => SUBJECT_WORDS[subject.replace(/:.*/s, "")] ?? TOOL_WORDS);
  const [short, covers] = [0, 1].map((at) => [...new Set(words.map((pair) => pair[at]))].join(" and "));
  const exact = (["session", "workspace"] as const).map((remember) => ({
    remember,
    label: `Allow ${short || "this"} in this ${remember}`,
    covers: covers || "this",
  }));
  return [...(sandboxed ? [SANDBOXED_CHOICE] : []), ...(rememberable ? exact : [])];
}

const SANDBOXED_CHOICE: Choice = {
  remember: "sandboxed",
  label: "Allow sandboxed work in this project",
  covers: "all edits and sandboxed commands here, in runs that you attend",
};

const HOST_CHOICES: Choice[] = [
  { remember: "workspace", label: "Allow for this project", covers: "the host here, also in unattended runs" },
  { remember: "always", label: "Always allow", covers: "the host everywhere, also in unattended runs" },
];

const TOOL_WORDS = ["this tool", "this tool, with any arguments"];
const SUBJECT_WORDS: Record<string, string[]> = {
  edits: ["all edits", "all edits, but no commands"],
  command: ["this command", "this exact command"],
  input: ["all input", "any input to this job's command"],
  grant: ["this grant", "this grant for any command"],
  host: ["this host", "any address on this host"],
  net: ["this host", "any connection to this host"],
};

export const inMode = (mode: Permission | "plan") => (mode === "full" ? "with Full Permission" : `in ${mode} mode`);
