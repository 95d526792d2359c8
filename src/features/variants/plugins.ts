/** A variant's plugins. A model may have written them, so none of one loads until the person has trusted all of it. */
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { isBinary } from "../../lib/media/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Notice } from "../../protocol/events.ts";
import type { Plugin, VariantPin } from "../../protocol/run-config.ts";
import type { TrustItem } from "../../protocol/trust.ts";
import { readManifest } from "../../runtime/plugins.ts";
import type { Services } from "../../runtime/services.ts";
import { mayStart } from "../trust/trust.ts";
import { digestOf, versionFiles } from "./content.ts";
import { namesIn, variantFolder } from "./parts.ts";

const MAX_SHOWN_BYTES = 20_000;

export function pluginItems({ home, store }: Services, variant: VariantPin): TrustItem[] {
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
    return { id, kind: "plugin", name, source: "variant", path, content, trust: store.trust.get(id), sandboxed: false };
  });
}

export function assertPluginsTrusted(services: Services, variant: VariantPin) {
  const names = pluginItems(services, variant).flatMap((item) => (mayStart(item) ? [] : `plugins/${item.name}`));
  if (names.length === 0) return;
  throw new XagentError(
    "invalid_request",
    `${variant.scope}@${variant.version} has plugin code that you have not trusted: ${names.join(", ")}. Review it with \`xagent trust\`.`,
  );
}

/** `others` with the variant's trusted plugins. None takes another's place: that one may hold a guard. */
export function withVariantPlugins(
  services: Services,
  variant: VariantPin,
  others: Plugin[],
  notices: Notice[],
): Plugin[] {
  const own = pluginItems(services, variant).flatMap((item) => {
    const { name, path: folder } = item;
    try {
      if (!mayStart(item)) throw new Error("It is not trusted. To review it, run `xagent trust`.");
      if (others.some((other) => other.name === name) || services.features.some(({ id }) => id === name))
        throw new Error("Another plugin has its name. Rename one.");
      return { name, folder, prefix: readManifest(folder).prefix };
    } catch (error) {
      const code = mayStart(item) ? "not_loaded" : "untrusted";
      notices.push({ level: "warning", code, text: `The variant's plugin ${name} was skipped. ${messageOf(error)}` });
      return [];
    }
  });
  return [...others, ...own];
}
