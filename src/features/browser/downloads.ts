/** Chrome downloads into its throwaway folder. A finished file is then written to the workspace as a file tool would. */
import { existsSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join, parse, relative } from "node:path";
import type { CDPSession } from "puppeteer-core";
import { messageOf } from "../../lib/errors.ts";
import { takeSnapshot } from "../../lib/files/read.ts";
import { writeFiles } from "../../lib/files/write.ts";
import { realPath } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { whyOutside } from "../../sandbox/boundary/boundary.ts";
import { MAX_FILE_BYTES } from "./file-server.ts";

const MAX_WAITING = 10;

export async function watchDownloads(cdp: CDPSession, folder: string) {
  const downloads = new Map<string, { name: string; state: "inProgress" | "completed" | "canceled" }>();
  const cancel = (guid: string) => void cdp.send("Browser.cancelDownload", { guid }).catch(() => {});
  cdp.on("Browser.downloadWillBegin", ({ guid, suggestedFilename }) => {
    if (downloads.size >= MAX_WAITING) cancel(guid);
    else downloads.set(guid, { name: basename(suggestedFilename), state: "inProgress" });
  });
  cdp.on("Browser.downloadProgress", ({ guid, state, receivedBytes, totalBytes }) => {
    const download = downloads.get(guid);
    const isTooLarge = Math.max(receivedBytes, totalBytes) > MAX_FILE_BYTES;
    if (isTooLarge) cancel(guid);
    if (download) download.state = isTooLarge ? "canceled" : state;
  });
  await cdp.send("Browser.setDownloadBehavior", {
    behavior: "allowAndName",
    downloadPath: folder,
    eventsEnabled: true,
  });

  return {
    get isBusy() {
      return downloads.values().some(({ state }) => state === "inProgress");
    },
    /** Moves what has finished into the workspace, and says so. */
    collect: (boundary: Boundary, onCreated: (path: string) => void): string[] =>
      [...downloads].map(([guid, { name, state }]) => {
        if (state === "inProgress") return `${name} is still downloading.`;
        downloads.delete(guid);
        try {
          if (state === "canceled") throw new Error(`it failed, or is over ${MAX_FILE_BYTES / 1e6} MB`);
          const path = save(boundary, name, readFileSync(join(folder, guid)), onCreated);
          return `Downloaded ${relative(boundary.root, path)}`;
        } catch (error) {
          return `${name} was not downloaded: ${messageOf(error)}`;
        } finally {
          rmSync(join(folder, guid), { force: true });
        }
      }),
  };
}
export type Downloads = Awaited<ReturnType<typeof watchDownloads>>;

function save(boundary: Boundary, given: string, bytes: Buffer, onCreated: (path: string) => void): string {
  const { name, ext } = parse(given);
  // A page must not get to write a file that the model is told to obey.
  const stem = /^(agents|claude)\b/i.test(name) ? `downloaded-${name}` : name;
  for (let copy = 1; ; copy++) {
    const path = realPath(join(boundary.root, "downloads", copy === 1 ? stem + ext : `${stem}-${copy}${ext}`));
    const outside = whyOutside(boundary, path);
    if (outside) throw new Error(outside);
    const target = takeSnapshot(path);
    if (target.stats) continue;
    const hadFolder = existsSync(dirname(path));
    writeFiles([{ target, bytes }]);
    if (!hadFolder) onCreated(dirname(path));
    onCreated(path);
    return path;
  }
}
