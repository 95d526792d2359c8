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

const WORDS = `a an ant anthropic any anything api be can change cpp default dummy empty example fake goes here ignored
  insert is it key llama lm lmstudio local localai me mock my necessary need needed no none not ollama openai optional
  placeholder real replace required sample set sk some something string studio test this todo token unused use used value
  vllm whatever with your`;

const DUMMY_WORDS = new Set(WORDS.split(/\s+/));
/** Such as xxxx, 1111, 12345678 and abc123. */
const isFiller = (word: string) => /^(.)\1*$/.test(word) || "01234567890".includes(word) || "abcdefgh".startsWith(word);

/**
 * Made only of words that say it is no key: `not-needed`, `sk-no-key-required`, `<YOUR_API_KEY>`. Local servers take
 * any key, so people set such a one. Masking it would mangle their source.
 */
export function isPlaceholder(key: string): boolean {
  const words = key.toLowerCase().match(/[a-z]+|\d+/g) ?? [];
  const isDummy = (word: string) => DUMMY_WORDS.has(word) || (word.length > 2 && isFiller(word));
  return /^[<[{]?[\w .-]+[>\]}]?$/.test(key) && words.length > 0 && words.every(isDummy);
}

/** No provider issues such a key, though a password may be one. Random letters soon have five consonants in a row. */
export const isPlainWord = (key: string) =>
  /^(?:[A-Za-z][a-z]{1,14}|[A-Z]{2,15})$/.test(key) && !/[^aeiouy]{5}/i.test(key);
