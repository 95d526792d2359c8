import { splitRef } from "../../providers/built-in.ts";
import { newestOfFamily } from "../../providers/catalogue.ts";
import type { Model } from "../../providers/model.ts";
import { openModel } from "../../providers/open-model.ts";
import type { Run } from "../../runtime/feature.ts";

/** The short names that other agents' profiles use. */
const FAMILIES = ["opus", "sonnet", "haiku", "fable"];

/** A profile picks a model on the parent's provider and account. It may come from a repository, so it picks no endpoint. */
export async function childModel(parent: Run, wanted: string | null | undefined): Promise<Model> {
  const { config, services } = parent;
  const { provider } = splitRef(config.model);
  const isFamily = FAMILIES.includes(wanted?.toLowerCase() ?? "");
  // A family that this provider does not have is no reason to fail: the profile was written for another one.
  const id = isFamily ? newestOfFamily(provider, wanted?.toLowerCase() ?? "") : wanted?.replace(`${provider}/`, "");
  if (!id || `${provider}/${id}` === config.model || provider === "replay") return parent.model;
  if (id.includes("/") && !splitRef(config.model).id.includes("/")) {
    throw new Error(
      `Its profile names the model ${wanted}, but a subagent stays on its parent's provider, ${provider}.`,
    );
  }
  const choice = {
    model: `${provider}/${id}`,
    account: config.account ?? undefined,
    workingDirectory: config.workingDirectory,
  };
  return openModel(choice, services.userConfig(), services);
}
