import type { Section } from "../../agent/prompt/sections.ts";
import type { Env } from "../../lib/home.ts";
import { cutEnd } from "../../lib/text.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import { GIT_CONFIG, grantNames, withheldVariables } from "../../sandbox/boundary/grants.ts";
import { workspacesOf } from "../../sandbox/git/workspace.ts";
import { isRestricted } from "../../sandbox/network/rules.ts";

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
