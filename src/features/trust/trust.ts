/** Nothing that a project or a plugin declares is started until the person has agreed to that exact content. */

import { isWithinAny } from "../../lib/paths.ts";
import { cutEnd } from "../../lib/text.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import type { FileProblem, Trust, TrustItem } from "../../protocol/trust.ts";
import type { Run } from "../../runtime/feature.ts";
import { variantsFolder } from "../../runtime/plugins.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { repositoryOf } from "../../sandbox/git/workspace.ts";
import type { Store } from "../../store/store.ts";
import type { Origin } from "./declarations.ts";
import { pluginDigest } from "./plugin-digest.ts";

/** `content` must hold all of the entry that has any effect, since it is both what is shown and what is hashed. */
interface DeclaredEntry extends Pick<TrustItem, "kind" | "name" | "content"> {
  startsProgram: boolean;
  /** It starts in the project's folder, where even a formatter runs what the model has put there. */
  runsInProject?: boolean;
}

/** The most that one file may declare. It is far more than anybody would review. */
export const MAX_ENTRIES = 200;

const MAX_NOTICE_CHARS = 1_000;

/** The person's answers are stored by a hash of what they were shown. */
export const trustOf = ({ sql }: Store, id: string) =>
  sql.get<{ trust: Trust }>("SELECT trust FROM trust WHERE id = ?", id)?.trust ?? "undecided";

const pluginDigests = () => new Map<string, string>();

/** The entry as the person reviews it. Undefined for the person's own entries, which need no trust. */
export function assess(project: ProjectContext, origin: Origin, entry: DeclaredEntry): TrustItem | undefined {
  const { services, boundary } = project;
  const { source, path, plugin } = origin;
  // A variant's plugin is loaded only when it has been trusted whole.
  if (source === "home" || (plugin && isWithinAny(plugin.folder, [variantsFolder(boundary.home)]))) return undefined;
  const { kind, name, content, startsProgram, runsInProject } = entry;
  // A plugin is identified by its files, so the person is asked again when an update changes a script.
  const owner = plugin
    ? project
        .once(pluginDigests)
        .getOrInsertComputed(plugin.folder, () => pluginDigest(plugin, services.store.settings))
    : repositoryOf(boundary);
  const id = Bun.SHA256.hash(JSON.stringify([source, owner, kind, name, content]), "hex").slice(0, 32);
  const trust = trustOf(services.store, id);
  const sandboxed = startsProgram && (runsInProject || runCanEdit(origin, boundary)) && trust !== "unconfined";
  return { id, kind, name, source, path, content, trust, sandboxed };
}

/** Whether the scripts that an entry calls are where a run may write. */
export function runCanEdit({ source, plugin }: Origin, { root, home, writable }: Boundary): boolean {
  if (!plugin) return source === "project";
  return (
    isWithinAny(plugin.folder, [root, ...writable]) &&
    !isWithinAny(plugin.folder, [`${home}/plugins`, variantsFolder(home)])
  );
}

export const mayStart = (item: TrustItem | undefined) => !item || ["trusted", "unconfined"].includes(item.trust);

const reported = new Set<string>();

/** Warns of what the run skipped. A person who is watching is not reminded of what they declined, or were told before. */
export function reportSkipped(run: Run, items: TrustItem[], problems: FileProblem[]) {
  if (run.parentRunId || run.slice > 1) return;
  const skipped = items.filter((item) => !mayStart(item) && !(run.config.attended && item.trust === "declined"));
  const byFile = [...Map.groupBy(skipped, ({ path }) => path)].map(
    ([path, inFile]) => `${inFile.map(({ kind, name }) => `${kind} ${name}`).join(", ")} (${path})`,
  );
  if (skipped.length > 0) {
    const what = cutEnd(byFile.join("; "), MAX_NOTICE_CHARS);
    run.notice("warning", "untrusted", `Skipped until you trust it: ${what}. To review it, run \`xagent trust\`.`);
  }
  const what = problems.map(({ path, problem }) => `${path}: ${problem}`).join("\n");
  const key = `${run.sessionId} ${what}`;
  if (!what || (run.config.attended && reported.has(key))) return;
  reported.add(key);
  run.notice("warning", "not_loaded", cutEnd(what, MAX_NOTICE_CHARS));
}
