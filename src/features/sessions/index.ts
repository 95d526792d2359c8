export { RunParams } from "./methods.ts";
