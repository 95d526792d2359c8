import { existsSync, readdirSync } from "node:fs";
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { fileError } from "../../lib/files/errors.ts";
import { realPath } from "../../lib/paths.ts";
import { FileChange } from "../../protocol/changes.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import { defineMethod } from "../../runtime/method.ts";
import { variantFolder } from "../../runtime/plugins.ts";
import { PROMPT_PARTS, versionFiles, writeVariantFiles } from "./files.ts";
import { Scope, VariantRef, VariantVersion } from "./schemas.ts";
import { allHeads, commitVariant, diffVariants, findVersion, moveHead, scopeLog } from "./versions.ts";

const File = z.object({
  path: z.string(),
  bytes: z.int(),
  text: z.string().nullable().describe("For the four parts that are always in the prompt."),
});

export const methods = {
  "variants.commit": defineMethod({
    description:
      "Stores a folder as a version of a scope, and makes it the head. The error lists every problem at once.",
    params: z.strictObject({ scope: Scope, folder: z.string().min(1), message: z.string().max(1_000).optional() }),
    result: VariantVersion,
    handle: ({ scope, folder, message }, { services }) => commitVariant(services, scope, folder, { message }),
  }),

  "variants.list": defineMethod({
    description: "Lists each scope's head.",
    params: z.strictObject({}),
    result: z.object({ variants: z.array(VariantVersion) }),
    handle: (_params, { services }) => ({ variants: allHeads(services) }),
  }),

  "variants.log": defineMethod({
    description: "Lists a scope's versions, the latest first.",
    params: z.strictObject({ scope: Scope }),
    result: z.object({ versions: z.array(VariantVersion) }),
    handle: ({ scope }, { services }) => ({ versions: scopeLog(services, scope) }),
  }),

  "variants.show": defineMethod({
    description: "Gives a version with its files.",
    params: z.strictObject({ variant: VariantRef }),
    result: VariantVersion.extend({ folder: z.string().describe("To be read, never changed."), files: z.array(File) }),
    handle({ variant }, { services }) {
      const found = findVersion(services, variant);
      const files = [...versionFiles(services.home.dir, found)].map(([path, { bytes }]) => ({
        path,
        bytes: bytes.length,
        text: path in PROMPT_PARTS ? bytes.toString() : null,
      }));
      return { ...found, folder: variantFolder(services.home.dir, found), files };
    },
  }),

  "variants.diff": defineMethod({
    description: "Gives what changed from one version to another.",
    params: z.strictObject({ from: VariantRef.optional().describe("By default, the parent of `to`."), to: VariantRef }),
    result: z.object({ files: z.array(FileChange) }),
    handle({ from, to }, { services }) {
      const after = findVersion(services, to);
      const start = from ?? (after.parent && `${after.scope}@${after.parent}`);
      const before = start ? versionFiles(services.home.dir, findVersion(services, start)) : new Map();
      return { files: diffVariants(before, versionFiles(services.home.dir, after)) };
    },
  }),

  "variants.export": defineMethod({
    description: "Writes a version's files into a new or empty folder, to be edited or shared.",
    params: z.strictObject({ variant: VariantRef, folder: z.string().min(1) }),
    result: VariantVersion.extend({ folder: z.string() }),
    handle(params, { services }) {
      const found = findVersion(services, params.variant);
      const files = versionFiles(services.home.dir, found);
      const folder = realPath(params.folder);
      try {
        if (existsSync(folder) && readdirSync(folder).length > 0) throw new Error(`${folder} is not empty.`);
        writeVariantFiles(folder, files);
      } catch (error) {
        throw invalidRequest(`${messageOf(fileError(error, folder))} Name another folder.`);
      }
      return { ...found, folder };
    },
  }),

  "variants.restore": defineMethod({
    description: "Makes a version its scope's head. No version is lost, and live runs keep the one that they have.",
    params: z.strictObject({ variant: VariantRef }),
    result: VariantVersion,
    handle: ({ variant }, { services }) => moveHead(services, variant),
  }),
};
