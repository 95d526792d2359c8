import { type Probe, probe } from "./stats.ts";

declare const self: Worker;

self.onmessage = ({ data }: MessageEvent<Probe[]>) => self.postMessage(data.map(probe));
