export { invalidateReadCache } from "./stamps.ts";
