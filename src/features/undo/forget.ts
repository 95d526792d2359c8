import { existsSync } from "node:fs";
import type { Services } from "../../runtime/services.ts";
import { recordingsDone } from "./recording.ts";
import { undoSettings } from "./snapshots/coverage.ts";
import { prune } from "./snapshots/prune.ts";
import { openSnapshots, snapshotsPath } from "./snapshots/store.ts";

/** What a removed session's runs wrote is its text too. */
export async function forgetRemovedRuns(services: Services) {
  const { store, home } = services;
  if (!existsSync(snapshotsPath(home.stateDir))) return;
  await recordingsDone();
  using snapshots = openSnapshots(home.stateDir);
  const isStored = ({ runId }: { runId: string }) => store.sql.get("SELECT 1 FROM runs WHERE id = ?", runId);
  if (snapshots.runs.all().every(isStored)) return;
  await prune(services, snapshots, undoSettings(services.userConfig()));
  snapshots.sql.vacuum();
}
