export { planConfig } from "./config.ts";
