import { type FolderNames, folderDigest } from "./stats.ts";

declare const self: Worker;

self.onmessage = ({ data }: MessageEvent<FolderNames[]>) => self.postMessage(data.map(folderDigest));
