export { invalidateReadCache } from "./read-cache.ts";
export { ripgrepPath } from "./ripgrep.ts";
