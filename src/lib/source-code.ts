const EXTENSION =
  /\.([cm]?[jt]sx?|vue|svelte|py|go|rs|rb|(ba)?sh|java|kts?|scala|php|cs|[ch](pp)?|cc|swift|dart|exs?|lua|zig)$/;

/** By its name: a program's text, and not data, a document or a log. */
export const isSourceCode = (path: string) => EXTENSION.test(path);
