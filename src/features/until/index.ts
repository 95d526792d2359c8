export { untilKey } from "./config.ts";
