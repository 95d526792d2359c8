/** What a variant's folder may hold. */
import { join } from "node:path";
import { variantsFolder } from "../../lib/home.ts";
import type { VariantPin } from "../../protocol/run-config.ts";

/** Always in the prompt, in this order, each under its heading. */
export const PROMPT_PARTS = {
  "systemprompt.md": "Instructions",
  "guardrails.md": "Guardrails",
  "memory.md": "Memory",
  "tool_guidance.md": "Tool guidance",
};

const FOLDER_PARTS = ["sub_agents", "skills", "scripts", "plugins"];

export const PARTS = [...Object.keys(PROMPT_PARTS), ...FOLDER_PARTS];

export const MAX_PROMPT_CHARS = 24_000;

export interface VariantFile {
  bytes: Buffer;
  executable: boolean;
}

/** By path from the variant's top. */
export type VariantFiles = Map<string, VariantFile>;

export const variantFolder = (home: string, { scope, version }: VariantPin) =>
  join(variantsFolder(home), scope, version);

export const textOf = (files: VariantFiles, path: string) => new TextDecoder().decode(files.get(path)?.bytes);

/** The folders directly inside one of the parts. */
export const namesIn = (files: VariantFiles, part: string) => [
  ...new Set([...files.keys()].flatMap((path) => new RegExp(`^${part}/([^/]+)/`).exec(path)?.[1] ?? [])),
];
