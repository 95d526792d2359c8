import type { FileChange } from "../../protocol/changes.ts";

export const patchText = (files: FileChange[]) =>
  files.map(({ path, status, patch }) => patch ?? `${path}: ${status}, and binary or too large to show\n`).join("");
