/** How an approval is put to the person, so that the terminal and the phone ask the same thing. */

import { exactly } from "../lib/text.ts";
import type { Action, Answer, Decision } from "../protocol/decisions.ts";
import type { Permission } from "../protocol/run-config.ts";

/** A command or an address, with its warnings, already shows the first four. A time limit allows nothing. */
const UNLISTED = ["command", "url", "scope", "grants", "timeout"];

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
    .filter(([name, value]) => !isShown || !(UNLISTED.includes(name) || value === false))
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
  const kinds = [...new Set(subjects.map((subject) => subject.replace(/:.*/s, "")))];
  const words = kinds.map((kind) => SUBJECT_WORDS[kind] ?? TOOL_WORDS);
  const exact = (["session", "workspace"] as const).map((remember) => {
    const unattended = remember === "workspace" && kinds.includes("net") ? ", which holds in unattended runs too" : "";
    return {
      remember,
      label: `Allow ${words.map(({ short }) => short).join(" and ") || "this"} in this ${remember}`,
      covers: `${words.map(({ long }) => long).join(" and ") || "this"}${unattended}`,
    };
  });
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

const TOOL_WORDS = { short: "this tool", long: "this tool, with any arguments" };
const SUBJECT_WORDS: Record<string, typeof TOOL_WORDS> = {
  edits: { short: "all edits", long: "all edits, but no commands" },
  command: { short: "this command", long: "this exact command" },
  input: { short: "all input", long: "any input to this job's command" },
  grant: { short: "this grant", long: "this grant for any command" },
  host: { short: "this host", long: "any address on this host" },
  net: { short: "this host", long: "any connection to this host" },
};

export const inMode = (mode: Permission | "plan") => (mode === "full" ? "with Full Permission" : `in ${mode} mode`);
