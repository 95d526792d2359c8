/** @public A tool that takes a path gets its effect from these, which check it against the boundary. */
export { allowedPath, readsPath, writesPath } from "./paths.ts";
export { invalidateReadCache } from "./read-cache.ts";
export { ripgrepPath } from "./ripgrep.ts";
