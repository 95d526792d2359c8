export { folderVariables, type Origin, quoted, readDeclarations, withDataFolder } from "./declarations.ts";
export { forgetDigest } from "./plugin-digest.ts";
export { assess, MAX_ENTRIES, mayStart, reportSkipped, runCanEdit, trustOf } from "./trust.ts";
