/** What is hidden by default. A path that does not exist costs a command one failed open. */
import type { Env } from "../../lib/home.ts";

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
  CARGO_HOME/credentials, CARGO_HOME/credentials.toml, CODEX_HOME/auth.json, CLAUDE_CONFIG_DIR/.credentials.json`);

export function credentialFiles(home: string, env: Env): string[] {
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
