export { gitChanges } from "./methods.ts";
