export { commitOf, fieldsOf, type Git, gitIn, lineOf } from "./git.ts";
export { afterOpening } from "./wording.ts";
