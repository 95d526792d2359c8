import { existsSync } from "node:fs";
import type { Services } from "../../core/services.ts";
import { undoSettings } from "../../core/snapshots/coverage.ts";
import { prune } from "../../core/snapshots/prune.ts";
import { openSnapshots, snapshotsPath } from "../../core/snapshots/store.ts";
import { recordingsDone } from "./recording.ts";

/** What a removed session's runs wrote is its text too. */
export async function forgetRemovedRuns(services: Services) {
  const { home } = services;
  if (!existsSync(snapshotsPath(home.stateDir))) return;
  await recordingsDone();
  using snapshots = openSnapshots(home.stateDir);
  await prune(services, snapshots, undoSettings(services.config()));
  snapshots.sql.vacuum();
}
