export { READING_TOOLS } from "./profiles/built-in.ts";
export { loadProfiles } from "./profiles/load.ts";
export type { Profile } from "./profiles/schemas.ts";

export function parseVariantProfile(text: string, name: string, path: string) {
  const parser: typeof import("./profiles/parse.ts") = require("./profiles/parse.ts");
  return parser.parseVariantProfile(text, name, path);
}
