export { intactFiles, type VariantFiles, versionFiles, writeVariantFiles } from "./files.ts";
export { assertPluginsTrusted, childVariant, continuedVariant, variantProfiles } from "./run.ts";
export { Scope } from "./schemas.ts";
export { validateVariant } from "./validate.ts";
export { commitVariant, diffVariants, headOf, moveHead, resolveVariant } from "./versions.ts";
