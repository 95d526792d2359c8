/** Every launch imports this for `mayDeclare`, so these files hold only functions and constants. */
export {
  type DeclarationPaths,
  folderVariables,
  mayDeclare,
  type Origin,
  quoted,
  readDeclarations,
} from "./declarations.ts";
export { forgetDigest } from "./plugin-digest.ts";
export { assess, MAX_ENTRIES, mayStart, reportSkipped, runCanEdit, trustOf } from "./trust.ts";
