/** Spells out the characters that would hide or reorder text on a screen. */

/** With every control character made visible and nothing left out. Tabs and line breaks stay. */
export const visible = (text: string) =>
  text.replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (char) => `\\u{${char.charCodeAt(0).toString(16)}}`);

/** Characters that take no room, but for those that join or style an emoji. */
const UNSEEN = /(?!(?<=\p{Extended_Pictographic}\p{Emoji_Modifier}?\ufe0f?)(?:\u200d|\ufe0f))[\p{DI}\u2028\u2029]/gu;

/** For what a person agrees to: nothing that would be invisible is left so. */
export const exactly = (text: string) =>
  visible(text)
    .replace(UNSEEN, (char) => `\\u{${char.codePointAt(0)?.toString(16)}}`)
    .replaceAll("\t", "    ");
