import { existsSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import type { TrustList } from "../../protocol/trust.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { variantFolder } from "./parts.ts";
import { pluginItems } from "./plugins.ts";

/** Of every version, since a run can name any. */
export function pluginsToTrust({ services }: ProjectContext): TrustList {
  const { variants } = services.store;
  const list: TrustList = { items: [], problems: [] };
  for (const version of variants.all()) {
    const path = join(variantFolder(services.home.dir, version), "plugins");
    try {
      if (existsSync(path)) list.items.push(...pluginItems(services, version));
    } catch (error) {
      list.problems.push({ path, problem: messageOf(error) });
    }
  }
  return list;
}
