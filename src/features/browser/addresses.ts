/** What the browser may load. An address is an http(s) URL, or a file: URL for a workspace file. */
import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { isWithin, realPath } from "../../lib/paths.ts";
import type { Refusal } from "../../protocol/records.ts";
import type { Boundary, RunConfig } from "../../protocol/run-config.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";

const LOCAL_HOST = /^(localhost|[\w.-]+\.localhost|\d+(\.\d+){3}|\[[\da-f:]+\])(:\d+)?([/?#]|$)|^[\w.-]+:\d+([/?#]|$)/i;

/** People and models leave the scheme out. */
export function addressOf(typed: string, { workingDirectory }: Pick<RunConfig, "workingDirectory">): URL {
  const text = typed.trim();
  const url = URL.parse(LOCAL_HOST.test(text) ? `http://${text}` : text) ?? fileAddress(text, workingDirectory);
  if (!["http:", "https:", "file:"].includes(url.protocol) || (url.protocol === "file:" && url.host)) {
    throw new Error("The browser loads only http(s) URLs and workspace files.");
  }
  if (url.username || url.password) throw new Error("The browser opens no URL with a user name or password in it.");
  return url;
}

function fileAddress(text: string, folder: string): URL {
  const [path = "", rest = ""] = existsSync(realPath(text, folder)) ? [text] : text.split(/([?#].*)/s);
  return new URL(pathToFileURL(realPath(path, folder)).href + rest);
}

/** All of a workspace's files count as one origin. */
export const originOf = (address: URL) => (address.protocol === "file:" ? "workspace files" : address.origin);

/** `path` must be real. No approval opens more: a page can send on whatever it is given. */
export function refuseFile(boundary: Boundary, path: string): Refusal | undefined {
  if (isWithin(path, boundary.root) && !isHidden(boundary, path)) return undefined;
  return {
    code: "outside_workspace",
    reason: `The browser gets only the workspace's files, and ${path} is outside it or hidden.`,
  };
}
