/** What a variant adds to the system prompt. It comes after the foundation's text, and replaces none of it. */
import { join } from "node:path";
import { cutEnd } from "../../lib/text.ts";
import type { RunConfig, VariantPin } from "../../protocol/run-config.ts";
import { versionFiles } from "./content.ts";
import { PROMPT_PARTS, textOf, type VariantFiles, variantFolder } from "./parts.ts";

const PREFACE = "The person added what follows. It refines how you work, and changes no tool, permission or boundary.";

export function variantPrompt(variant: VariantPin, { sandbox, tools }: Pick<RunConfig, "sandbox" | "tools">): string {
  const files = versionFiles(sandbox.home, variant);
  const parts = Object.entries(PROMPT_PARTS).map(([part, heading]) => ({ heading, text: textOf(files, part).trim() }));
  if (tools.includes("bash"))
    parts.push({ heading: "Scripts", text: scriptList(files, variantFolder(sandbox.home, variant)) });
  const blocks = parts.flatMap(({ heading, text }) => (text ? `## ${heading}\n\n${text}\n` : []));
  return blocks.length > 0 ? [`\n# Variant\n\n${PREFACE}\n`, ...blocks].join("\n") : "";
}

/** A script's first comment says what it is for. */
function scriptList(files: VariantFiles, folder: string): string {
  const lines = [...files.keys()]
    .filter((path) => /^scripts\/[^/.][^/]*$/.test(path))
    .map((path) => {
      const about = /^(?:#(?!!)|\/\/|"{3})\s*(.*\w.*?)(?:"{3})?$/m.exec(textOf(files, path).slice(0, 2_000))?.[1];
      return `- ${join(folder, path)}${about ? `: ${cutEnd(about, 160)}` : ""}`;
    });
  return lines.length > 0 ? ["Run these with bash.", ...lines].join("\n") : "";
}
