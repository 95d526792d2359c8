import type { Effect } from "../../agent/tool.ts";

export const MAX_URL_CHARS = 8_000;

/** The one spelling of a URL that is shown, checked and requested. `0x7f.1` comes out as `127.0.0.1`. */
export function webUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (!url || !["http:", "https:"].includes(url.protocol)) {
    throw new Error("Only a whole URL that starts with http:// or https:// can be fetched.");
  }
  if (url.username || url.password) throw new Error("A URL with a user name or password in it cannot be fetched.");
  url.hash = "";
  if (url.href.length > MAX_URL_CHARS) throw new Error(`A URL of over ${MAX_URL_CHARS} characters cannot be fetched.`);
  return url;
}

export const requestTo = (url: URL): Effect => ({ kind: "network", url: url.href, subject: `host:${url.host}` });
