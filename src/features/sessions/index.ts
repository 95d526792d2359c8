export { RunParams } from "./send.ts";
