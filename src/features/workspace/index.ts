export { gitChanges, UNREADABLE } from "./methods.ts";
