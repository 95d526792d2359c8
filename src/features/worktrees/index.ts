export { commitOf, fieldsOf, type Git, gitIn, lineOf } from "./git.ts";
export { afterOpening } from "./wording.ts";

export const loadCopying = () => import("./copy.ts");
