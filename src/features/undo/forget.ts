import { existsSync } from "node:fs";
import type { Services } from "../../core/services.ts";
import { undoSettings } from "../../core/snapshots/coverage.ts";
import { prune } from "../../core/snapshots/prune.ts";
import { openSnapshots, snapshotsPath } from "../../core/snapshots/store.ts";
import { recordingsDone } from "./recording.ts";

/** What a removed session's runs wrote is its text too. */
export async function forgetRemovedRuns(services: Services) {
  const { store, home } = services;
  if (!existsSync(snapshotsPath(home.stateDir))) return;
  await recordingsDone();
  using snapshots = openSnapshots(home.stateDir);
  const isStored = ({ runId }: { runId: string }) => store.sql.get("SELECT 1 FROM runs WHERE id = ?", runId);
  if (snapshots.runs.all().every(isStored)) return;
  await prune(services, snapshots, undoSettings(services.config()));
  snapshots.sql.vacuum();
}
