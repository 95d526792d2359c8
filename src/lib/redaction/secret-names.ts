/** Which names mark a variable, a setting or a file as secret. */
import { basename } from "node:path";

const anyOf = (words: string) => `(?:${words.trim().split(/\s+/).join("|")})`;

const KINDS_OF_KEY = anyOf(
  "API ACCESS PRIVATE SECRET SIGNING ENCRYPTION MASTER LICENSE SSH DEPLOY ACCOUNT SERVICE_ROLE",
);
/** Anywhere in the name, and also as the end of a word, as in PGPASSWORD. */
const CERTAIN = new RegExp(
  `${anyOf(`SECRETS? TOKEN PASSWORDS? PASSWD PASSPHRASE CREDENTIALS? CREDS SSHPASS ${KINDS_OF_KEY}_?KEYS?`)}(_|\\d|$)`,
);
/** Only as the last word. Settings have these names too, as SORT_KEY does. */
const LIKELY = new RegExp(
  `(^|_)${anyOf("KEY AUTH AUTHORIZATION PASS PWD PW PAT JWT COOKIE DSN SALT MNEMONIC WEBHOOK(_URL)? AUTH_IDENT AUTH_CONFIG CONNECTION_STRING")}(_?\\d+)?$`,
);
/** A last word that says something about a secret. */
const ABOUT = new RegExp(
  `_${anyOf(`FILE PATH DIR STORE (?<!WEBHOOK_)URL URI ENDPOINT HOST PORT SOCK NAME USER USERNAME TYPE MODE TTL EXPIRY EXPIRATION
    EXPIRES(_IN)? TIMEOUT SECONDS MINUTES LENGTH LIMIT ALGORITHM HEADER PREFIX PROVIDERS? BACKEND ENABLED ARN REGION COMMAND
    CMD HELPER ISSUER AUDIENCE ADDRESS`)}$`,
);
const PUBLIC = /(^|_)(PUBLIC|PUBLISHABLE)_/;
/** What unlocks the vaults of Bitwarden and 1Password. */
const VAULT_SESSION = /^(BW_SESSION$|OP_SESSION_)/;
const NEVER = /^(PWD|GIT_CONFIG_KEY_\d+)$/;

export const inCapitals = (name: string) =>
  name
    .replace(/([a-z\d])([A-Z])/g, "$1_$2")
    .replace(/\W/g, "_")
    .toUpperCase();

export const isPublicName = (name: string) => PUBLIC.test(inCapitals(name));

export function secrecyOf(name: string): "certain" | "likely" | undefined {
  if (VAULT_SESSION.test(name)) return "certain";
  if (!/key|secret|token|pass|pw|cred|auth|pat|jwt|cookie|dsn|salt|mnemonic|webhook|connection/i.test(name)) return;
  const words = inCapitals(name);
  if (NEVER.test(words) || ABOUT.test(words)) return undefined;
  return CERTAIN.test(words) ? "certain" : LIKELY.test(words) && !PUBLIC.test(words) ? "likely" : undefined;
}

/** A switch such as USE_TOKEN=1 holds nothing. */
export const isSecretVariable = (name: string, value = "") =>
  !!secrecyOf(name) && !/^(|true|false|yes|no|on|off|\d)$/i.test(value);

export const ENV_FILE = /^(\.env([.-].*)?|.+\.env|\.envrc(\..*)?|\.flaskenv|\.dev\.vars(\..*)?|\.npmrc)$/;
export const SAMPLES = ["example", "sample", "template", "dist", "defaults"];
const NOT_SETTINGS = new RegExp(`(^|[.-])(${SAMPLES.join("|")})([.-]|$)|\\.([cm]?[jt]s|md)$`);
/** A test suite may make them without end. */
const MAX_MADE = 200;

export const isEnvFile = (path: string) => ENV_FILE.test(basename(path)) && !NOT_SETTINGS.test(basename(path));

const made: string[] = [];

/** A set-up script writes one that no call names. */
export function noteMadeFile(path: string) {
  if (made.length < MAX_MADE && isEnvFile(path)) made.push(path);
}

export const takeMadeEnvFiles = () => made.splice(0);
