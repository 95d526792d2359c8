/** What the model is told about the sandbox without asking. */
import type { Section } from "../../agent/prompt/sections.ts";
import type { Env } from "../../lib/home.ts";
import { cutEnd } from "../../lib/text.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import type { Run } from "../../runtime/feature.ts";
import { GIT_CONFIG, grantNames, withheldVariables } from "../../sandbox/boundary/grants.ts";
import { workspacesOf } from "../../sandbox/git/workspace.ts";
import { isRestricted } from "../../sandbox/network/rules.ts";
import { hasScratch, isInPrivateTmp } from "../../sandbox/scratch.ts";

const MAX_HOSTS = 10;

const GIT =
  process.platform === "linux"
    ? "Git works, except for changing hooks, aliases or a remote's URL."
    : "Git works, except for changing hooks or its config, which needs the grant git-config.";

/** Made from the config alone: trying the sandbox would delay the first request. */
export function sandboxSection({ sandbox, attended, permission, allow }: RunConfig, env: Env): Section {
  const canAsk = attended || permission === "full";
  const grants = [...grantNames(sandbox), "write:<path>", ...(isRestricted(sandbox) ? ["net:<host>"] : [])]
    .filter((name) => (canAsk || allow.includes(name)) && !(name === GIT_CONFIG && sandbox.gitConfig))
    .map((name) => {
      const description = sandbox.grants[name]?.description;
      return description ? `${name} (${description})` : name;
    });
  const added = workspacesOf(sandbox).slice(1);
  const withheld = cutEnd(withheldVariables(env, sandbox).join(", "), 800);
  const lines = [
    added.length > 0 && `Also part of the workspace: ${added.map(({ root }) => root).join(", ")}.`,
    `Commands and file tools can write ${["the workspace", "$TMPDIR (your temp folder)", ...sandbox.writable].join(", ")}.`,
    "Package managers work, and what they install for the user is kept for this project.",
    !sandbox.gitConfig && GIT,
    !sandbox.network && "Commands have no network, not even loopback.",
    isRestricted(sandbox) &&
      `Commands reach loopback and, by HTTPS_PROXY, ${["package registries", ...(sandbox.hosts ?? []).slice(0, MAX_HOSTS)].join(", ")}${canAsk ? "; other hosts ask the person" : " and what the person has allowed"}.`,
    withheld &&
      `Secret variables that commands lack, unless a grant or the person's sandbox.passEnv names them: ${withheld}.`,
    grants.length > 0 && `Grants: ${grants.join(", ")}.`,
  ];
  return { id: "sandbox", order: 5, budget: 4_000, text: lines.filter(Boolean).join(" ") };
}

/**
 * A file that the person asked for in /tmp would seem delivered, but is removed with the session. This warns of each
 * once.
 */
export function privateTmpNotes(run: Run) {
  const warned = new Set<string>();
  /**
   * The paths in /tmp that the person has named. Finding them reads the store, so they are kept until a message
   * arrives.
   */
  let named: string[] | undefined;
  return {
    onMessage() {
      named = undefined;
    },
    take(): string | undefined {
      if (!hasScratch(run)) return undefined;
      named ??= run.asked().match(/(?<![\w.~/-])\/tmp\/[\w.-]*\w/g) ?? [];
      const path = named.find((at) => !warned.has(at) && isInPrivateTmp(at, run));
      if (!path) return undefined;
      warned.add(path);
      const fact = `${path} was written in the session's private /tmp, which is removed when xagent exits.`;
      if (run.config.attended || run.config.permission === "full")
        return `${fact} If the person is to get it, write it with a command that has grants: ["write:${path}"].`;
      run.notice("warning", "sandbox_refused", `${fact} To get it, pass --allow write:${path}.`);
      return `${fact} If the person is to get it, put it in the workspace, and say so.`;
    },
  };
}
