/** Which paths are hidden from a run: credential files by default, plus `sandbox.hide`, minus `sandbox.reveal`. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { textOrEmpty } from "../../lib/files/read.ts";
import { coversAny, hasWildcard, spellOut } from "../../lib/globs.ts";
import type { Env } from "../../lib/home.ts";
import { expandTilde, isWithin, isWithinAny, realPath } from "../../lib/paths.ts";
import { isEnvFile, secrecyOf } from "../../lib/redaction/secret-names.ts";
import type { Boundary, Workspace } from "../../protocol/run-config.ts";
import { filesWithCredentials, presentFiles } from "./registry-files.ts";

export interface HideSettings {
  hide: string[];
  reveal: string[];
}

type HiddenPaths = Pick<Boundary, "hidden" | "hiddenGlobs" | "revealed" | "registryFiles">;

/** Whether the defaults or `sandbox.hide` cover `path`, which must be real, here and below. */
export const hides = ({ hidden, hiddenGlobs, revealed }: HiddenPaths, path: string) =>
  (isWithinAny(path, hidden) || coversAny(hiddenGlobs, path)) && !coversAny(revealed, path);

const isInOtherTrial = ({ enclosure }: Boundary, path: string) =>
  !!enclosure && isWithin(path, enclosure.all) && !isWithin(path, enclosure.own);

/** xagent's own secrets, and other trials. No approval uncovers them. */
export const isSecret = (boundary: Boundary, path: string) =>
  isInOtherTrial(boundary, path) || isWithinAny(path, boundary.secrets);

/** Whether a deny rule covers it. No approval, grant or setting uncovers it. */
export const isUnreadable = ({ unreadable, excepted }: Boundary, path: string) =>
  coversAny(unreadable, path) && !excepted?.includes(path);

export const isHidden = (boundary: Boundary, path: string) =>
  isSecret(boundary, path) ||
  isUnreadable(boundary, path) ||
  hides(boundary, path) ||
  (!!boundary.hidesEnvFiles && isEnvFile(path));

/** For a file of guards from a repository or a plugin. Only a link counts, or a deny rule could turn a guard off. */
export function assertNoLinkToHidden(boundary: Boundary, path: string) {
  const real = realPath(path);
  if (real !== path && isHidden(boundary, real)) throw new Error("It leads to a hidden path, and was not read.");
}

export function resolveHidden({ hide, reveal }: HideSettings, workspaces: Workspace[]): HiddenPaths {
  // A worktree's main checkout has the same files.
  const roots = workspaces.flatMap(({ root, git }) =>
    git && git.dir !== git.commonDir && basename(git.commonDir) === ".git" ? [root, dirname(git.commonDir)] : root,
  );
  const [own, revealed] = [absoluteGlobs(hide, roots), absoluteGlobs(reveal, roots)];
  const chosen = { hidden: own.filter((path) => !hasWildcard(path)), hiddenGlobs: own.filter(hasWildcard) };
  const registryFiles = filesWithCredentials(process.env).filter(
    (path) => !hides(chosen, path) && !coversAny(revealed, path),
  );
  // People link a history to /dev/null to turn it off.
  const defaults = realPaths(credentialFiles(homedir(), process.env)).filter((path) => !isWithin(path, "/dev"));
  const hidden = [...new Set([...defaults, ...agentSettingsWithKeys(process.env), ...registryFiles, ...chosen.hidden])];
  return { ...chosen, hidden: hidden.filter((path) => !coversAny(revealed, path)), revealed, registryFiles };
}

/** Absolute, and real as far as the first wildcard. */
export function absoluteGlobs(patterns: string[], roots: string[]): string[] {
  const all = patterns.flatMap(spellOut).flatMap((pattern) => {
    const names = pattern.replace(/(\/\*\*)*\/*$/, "").split("/");
    const first = names.findIndex(hasWildcard);
    const fixed = first < 0 ? names : names.slice(0, first);
    const start = fixed.length === 0 ? "." : fixed.join("/") || "/";
    const rest = names.slice(fixed.length).filter((name, at, all) => name !== "**" || all[at + 1] !== "**");
    return roots.map((root) => join(realPath(start, expandTilde(root)), ...rest));
  });
  return [...new Set(all)];
}

/** Every launch resolves the defaults, of which most do not exist. So each folder is looked at once. */
function realPaths(paths: string[]): string[] {
  const known = new Map([["", { real: "", exists: true }]]);
  function resolve(path: string): { real: string; exists: boolean } {
    const slash = path.lastIndexOf("/");
    const folder = known.getOrInsertComputed(path.slice(0, slash), resolve);
    const exists = folder.exists && existsSync(path);
    return { real: exists ? realPath(path) : folder.real + path.slice(slash), exists };
  }
  return paths.map((path) => resolve(path).real);
}

const list = (text: string) => text.trim().split(/\s*[,\n]\s*/);

/** From the home folder. By line: keys, clouds, databases, package managers, other agents, browsers and histories. */
const IN_HOME = list(`
  .ssh, .gnupg, .netrc, .git-credentials, .password-store, .vault-token, .op, .local/share/keyrings, .local/share/kwalletd
  .aws, .azure, .kube, .oci, .boto, .s3cfg, .docker/config.json, .terraform.d/credentials.tfrc.json, .terraformrc
  .pulumi/credentials.json, .fly/config.yml, .wrangler/config, .databrickscfg, .local/share/com.vercel.cli
  .pgpass, .pg_service.conf, .my.cnf, .mylogin.cnf, .mongodb, .dbt/profiles.yml, .snowflake, .snowsql
  .pypirc, .cargo/credentials, .cargo/credentials.toml, .gem/credentials, .local/share/gem/credentials
  .cache/huggingface/token, .cache/huggingface/stored_tokens, .kaggle
  .claude.json, .claude.json.backup, .claude/backups, .claude/.credentials.json, .claude/history.jsonl, .claude/projects
  .codex/auth.json, .codex/history.jsonl, .codex/sessions
  .gemini/oauth_creds.json, .gemini/.env, .qwen/oauth_creds.json, .pi/agent/auth.json, .aider.conf.yml
  .local/share/opencode/auth.json, .cursor/mcp.json, .continue/config.yaml, .copilot/config.json
  .mozilla, .thunderbird, .librewolf
  .bash_history, .zsh_history, .zhistory, .histfile, .sh_history, .local/share/fish/fish_history, .local/share/atuin
  .psql_history, .mysql_history, .sqlite_history, .rediscli_history, .python_history, .node_repl_history, .irb_history`);

/** From ~/.config, and from $XDG_CONFIG_HOME. */
const IN_CONFIG = list(`
  gh, hub, glab-cli, git/credentials, op, sops/age, containers/auth.json, helm/registry
  gcloud, doctl, hcloud, rclone, netlify, .wrangler, stripe, configstore/firebase-tools.json
  anthropic, github-copilot, cursor/auth.json`);

/** Browsers' profiles. Snap and Flatpak keep their own. */
const ON_LINUX = list(`
  .config/google-chrome, .config/google-chrome-beta, .config/chromium, .config/BraveSoftware, .config/microsoft-edge
  .config/vivaldi, .config/opera, .config/mozilla, snap/firefox/common, snap/chromium/common
  .var/app/org.mozilla.firefox, .var/app/com.google.Chrome, .var/app/org.chromium.Chromium, .var/app/com.brave.Browser`);

const ON_MACOS = [
  ...list(".zsh_sessions, .bash_sessions, Library/Keychains, Library/Cookies, Library/Safari"),
  ...list(`
    Google/Chrome, Chromium, BraveSoftware, Microsoft Edge, Vivaldi, Arc, com.operasoftware.Opera, Firefox
    com.vercel.cli, doctl, sops/age`).map((name) => `Library/Application Support/${name}`),
];

/** Variables that move one of those, each with the rest of the path. */
const MOVED = list(`
  AWS_SHARED_CREDENTIALS_FILE, AWS_WEB_IDENTITY_TOKEN_FILE, GOOGLE_APPLICATION_CREDENTIALS, CLOUDSDK_CONFIG, KUBECONFIG
  AZURE_CONFIG_DIR, PGPASSFILE, NETRC, HISTFILE, ZDOTDIR/.zsh_history, PASSWORD_STORE_DIR, GH_CONFIG_DIR
  CARGO_HOME/credentials, CARGO_HOME/credentials.toml, CODEX_HOME/auth.json, CLAUDE_CONFIG_DIR/.credentials.json
  CLAUDE_CONFIG_DIR/.claude.json, CLAUDE_CONFIG_DIR/backups, CLAUDE_CONFIG_DIR/history.jsonl, CLAUDE_CONFIG_DIR/projects
  CODEX_HOME/history.jsonl, CODEX_HOME/sessions`);

/** People keep these with their dotfiles, and work on them. So one is hidden only if it holds a key. */
const AGENT_SETTINGS = list(
  "~/.claude/settings.json, $CLAUDE_CONFIG_DIR/settings.json, ~/.codex/config.toml, $CODEX_HOME/config.toml",
);

/** The name in `"NAME": "value"`, `name = "value"`, `"--name", "value"` or `name=value`, if the value is long enough. */
const SETTING_NAME = /(?<![\w-])[\w-]+(?=["']?\s*[:=,]\s*["'][^"'\n]{8}|=[^\s"']{8})/g;
const PASSWORD_IN_URL = /:\/\/[^\s/:@]*:[^\s/@]+@/;

const agentSettingsWithKeys = (env: Env) =>
  presentFiles(AGENT_SETTINGS, env).filter((path) => {
    const text = textOrEmpty(path);
    return PASSWORD_IN_URL.test(text) || text.match(SETTING_NAME)?.some(secrecyOf);
  });

/** What is hidden by default. A path that does not exist costs a command one failed open. */
function credentialFiles(home: string, env: Env): string[] {
  const configs = [`${home}/.config`, ...(env.XDG_CONFIG_HOME ? [env.XDG_CONFIG_HOME] : [])];
  const moved = MOVED.flatMap((path) => {
    const [variable = "", name] = path.split("/");
    return env[variable]?.split(":").map((value) => (name ? `${value}/${name}` : value)) ?? [];
  });
  return [
    ...[...IN_HOME, ...(process.platform === "darwin" ? ON_MACOS : ON_LINUX)].map((name) => `${home}/${name}`),
    ...configs.flatMap((config) => IN_CONFIG.map((name) => `${config}/${name}`)),
    ...moved,
  ].filter((path) => path.startsWith("/"));
}
