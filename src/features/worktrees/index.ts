export { afterOpening } from "./wording.ts";
