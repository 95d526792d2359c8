export { READ_ONLY_TOOLS, READING_TOOLS } from "./built-in.ts";
export { loadProfiles, parseVariantProfile } from "./profiles.ts";
export type { Profile } from "./schemas.ts";
