/**
 * Text that looks like a credential. So that a stream can be redacted as it arrives, each pattern matches one run of
 * TOKEN_CHARS, perhaps after a LEAD, and none of those can end a shell's word.
 * Private keys span lines, and are handled apart.
 */
export const TOKEN_CHARS = String.raw`\w\-./+=:@%~!^`;

/** A word after which the next token is a credential. */
export const LEAD = `(?:[Bb]earer|Authorization: Basic|(?:aws_secret_access_key|AWS_SECRET_ACCESS_KEY) ?[=:]) ?["']?`;

const TOKENS = [
  String.raw`sk-[\w-]{20,}`,
  String.raw`[sr]k_(?:live|test)_\w{16,}`,
  String.raw`gh[pousr]_\w{30,}`,
  String.raw`github_pat_\w{30,}`,
  String.raw`glpat-[\w-]{20,}`,
  String.raw`xox[abeprs]-[\w-]{10,}`,
  String.raw`(?:AKIA|ASIA)[A-Z0-9]{16}\b`,
  String.raw`AIza[\w-]{35,}`,
  `(?:npm|hf)_[A-Za-z0-9]{30,}`,
  String.raw`pypi-[\w-]{50,}`,
  String.raw`eyJ[\w-]{8,4096}\.eyJ[\w-]{8,}\.[\w-]{8,}`,
];

export const BARE_TOKEN = new RegExp(String.raw`\b(?:${TOKENS.join("|")})`, "g");

/** Group 1 stays, and the rest of the match is masked. */
export const LED_TOKEN = new RegExp(String.raw`(${LEAD})(?=[a-zA-Z]{0,64}[\d/+])[\w\-./+=~]{16,}`, "g");
export const URL_PASSWORD = /(:\/\/[\w.%~-]{0,256}:)[\w\-.+=%~!^]{3,256}(?=@)/g;

const KEY_BEGINS = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----/;

/** Bounded, so that a mere mention of the opening line cannot hide all that follows it. */
const MAX_KEY_CHARS = 12_000;

/** From a private key's opening line to its closing one, or as far as a key could reach if its end was cut off. */
export const KEY_BLOCK = new RegExp(`${KEY_BEGINS.source}(?:(?!-----)[^]){0,${MAX_KEY_CHARS}}`, "g");

/** Only this is masked inside a key block. Were all of it, a command could hide there from the person approving it. */
export const KEY_LINE = /[A-Za-z0-9/][A-Za-z0-9+/]{15,}={0,2}/g;
