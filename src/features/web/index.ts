export { webConfig } from "./config.ts";
