import { messageOf } from "./errors.ts";

/** Throws a message for the file's author. It never quotes the file, which may hold a key. */
export function parseToml(text: string): Record<string, unknown> {
  try {
    return { ...Bun.TOML.parse(text) };
  } catch (error) {
    throw new Error(
      `It is not valid TOML (${messageOf(error)
        .replace(/["'`].*/s, "")
        .trim()}). Correct it.`,
    );
  }
}
