/** What a variant gives a run: plugins, text in the system prompt, and subagent profiles. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { isBinary } from "../../lib/media/content.ts";
import { isWithin } from "../../lib/paths.ts";
import { cutEnd } from "../../lib/text.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import type { Notice } from "../../protocol/events.ts";
import { type Plugin, type RunConfig, type VariantId, variantRefOf } from "../../protocol/run-config.ts";
import type { TrustItem, TrustList } from "../../protocol/trust.ts";
import { readManifest, variantFolder, variantsFolder } from "../../runtime/plugins.ts";
import type { Services } from "../../runtime/services.ts";
import { isSwitchedOn } from "../../runtime/switches.ts";
import type { Profile } from "../agents/index.ts";
import { mayStart, trustOf } from "../trust/index.ts";
import { digestOf, namesIn, PROMPT_PARTS, textOf, type VariantFiles, versionFiles } from "./files.ts";
import { readProfile } from "./validate.ts";
import { allVersions, resolveVariant } from "./versions.ts";

type VariantConfig = Pick<RunConfig, "variant" | "plugins">;

/** The version that `ref` names now, and `plugins` with those that it adds. */
export function withVariant(services: Services, ref: string, plugins: Plugin[], notices: Notice[] = []): VariantConfig {
  const variant = resolveVariant(services, ref);
  return { variant, plugins: variant ? [...plugins, ...trustedPlugins(services, variant, plugins, notices)] : plugins };
}

/** For a run that continues another: the same version, with the plugins that are still on and still trusted. */
export function continuedVariant(services: Services, { variant, plugins }: VariantConfig): VariantConfig {
  const trusted = withVariant(services, variantRefOf(variant), []).plugins;
  const isAllowed = (plugin: Plugin) =>
    isFromVariant(services, plugin)
      ? trusted.some(({ folder }) => folder === plugin.folder)
      : isSwitchedOn(services, plugin.name);
  return { variant, plugins: plugins.filter(isAllowed) };
}

/** A subagent inherits its parent's variant, unless its profile names one. A variant's plugins come and go with it. */
export function childVariant(services: Services, inherited: VariantConfig, profile?: Profile): VariantConfig {
  if (!profile?.variant) return { variant: inherited.variant, plugins: inherited.plugins };
  const installed = inherited.plugins.filter((plugin) => !isFromVariant(services, plugin));
  const { variant, plugins } = withVariant(services, profile.variant, installed);
  return { variant, plugins: plugins.filter(({ name }) => profile.plugins?.includes(name) ?? true) };
}

const isFromVariant = ({ home }: Services, { folder }: Plugin) => isWithin(folder, variantsFolder(home.dir));

/** None replaces one of `installed`, since that one may hold a guard. */
function trustedPlugins(services: Services, variant: VariantId, installed: Plugin[], notices: Notice[]): Plugin[] {
  return pluginItems(services, variant).flatMap((item) => {
    const { name, path: folder } = item;
    try {
      if (!mayStart(item)) throw new Error("It is not trusted. To review it, run `xagent trust`.");
      if (installed.some((other) => other.name === name) || services.features.some(({ id }) => id === name))
        throw new Error("Another plugin has its name. Rename one.");
      return { name, folder, prefix: readManifest({ folder }).prefix };
    } catch (error) {
      const code = mayStart(item) ? "not_loaded" : "untrusted";
      notices.push({ level: "warning", code, text: `The variant's plugin ${name} was skipped. ${messageOf(error)}` });
      return [];
    }
  });
}

export function assertPluginsTrusted(services: Services, variant: VariantId) {
  const names = pluginItems(services, variant).flatMap((item) => (mayStart(item) ? [] : `plugins/${item.name}`));
  if (names.length === 0) return;
  throw invalidRequest(
    `${variantRefOf(variant)} has plugin code that you have not trusted: ${names.join(", ")}. Review it with \`xagent trust\`.`,
  );
}

/** Those of every version, since a run can name any. */
export function pluginsToTrust(services: Services): TrustList {
  const list: TrustList = { items: [], problems: [] };
  for (const version of allVersions(services)) {
    const path = join(variantFolder(services.home.dir, version), "plugins");
    try {
      if (existsSync(path)) list.items.push(...pluginItems(services, version));
    } catch (error) {
      list.problems.push({ path, problem: messageOf(error) });
    }
  }
  return list;
}

const MAX_SHOWN_BYTES = 20_000;

/** A model may have written a variant's plugin, so no part of it loads until the person has trusted all of it. */
function pluginItems({ home, store }: Services, variant: VariantId): TrustItem[] {
  const all = versionFiles(home.dir, variant);
  return namesIn(all, "plugins").map((name) => {
    const files = [...all].filter(([path]) => path.startsWith(`plugins/${name}/`));
    const id = Bun.SHA256.hash(`variant plugin ${digestOf(new Map(files))}`, "hex").slice(0, 32);
    const content = files
      .map(([path, { bytes }]) =>
        bytes.length > MAX_SHOWN_BYTES || isBinary(bytes)
          ? `${path}: ${bytes.length} bytes, not shown`
          : `${path}:\n${bytes}`.trimEnd(),
      )
      .join("\n\n");
    const path = join(variantFolder(home.dir, variant), "plugins", name);
    return { id, kind: "plugin", name, source: "variant", path, content, trust: trustOf(store, id), sandboxed: false };
  });
}

const PREFACE = "The person added what follows. It refines how you work, and changes no tool, permission or boundary.";

/** It comes after xagent's own system prompt, and replaces none of it. */
export function variantPrompt(variant: VariantId, { sandbox, tools }: Pick<RunConfig, "sandbox" | "tools">): string {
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

export function variantProfiles(home: string, variant: VariantId): Profile[] {
  const files = versionFiles(home, variant);
  return namesIn(files, "sub_agents").map((name) => readProfile(files, name, variantFolder(home, variant)));
}
