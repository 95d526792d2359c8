/** Local servers take any key, so people set one such as `placeholder`. Masking that would mangle their source. */

const WORDS = `a an ant anthropic any anything api be can change cpp default dummy empty example fake goes here ignored
  insert is it key llama lm lmstudio local localai me mock my necessary need needed no none not ollama openai optional
  placeholder real replace required sample set sk some something string studio test this todo token unused use used value
  vllm whatever with your`;

const DUMMY_WORDS = new Set(WORDS.split(/\s+/));
/** Such as xxxx, 1111, 12345678 and abc123. */
const isFiller = (word: string) => /^(.)\1*$/.test(word) || "01234567890".includes(word) || "abcdefgh".startsWith(word);

/** Made only of words that say it is no key: `not-needed`, `sk-no-key-required`, `<YOUR_API_KEY>`. */
export function isPlaceholder(key: string): boolean {
  const words = key.toLowerCase().match(/[a-z]+|\d+/g) ?? [];
  const isDummy = (word: string) => DUMMY_WORDS.has(word) || (word.length > 2 && isFiller(word));
  return /^[<[{]?[\w .-]+[>\]}]?$/.test(key) && words.length > 0 && words.every(isDummy);
}

/** No provider issues such a key, though a password may be one. Random letters soon have five consonants in a row. */
export const isPlainWord = (key: string) =>
  /^(?:[A-Za-z][a-z]{1,14}|[A-Z]{2,15})$/.test(key) && !/[^aeiouy]{5}/i.test(key);
