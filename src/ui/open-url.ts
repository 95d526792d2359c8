import { SYSTEM_PATH } from "./system-path.ts";

/** Tries the person's browser. They are shown the address too, since there may be none. */
export function openUrl(url: string) {
  const { BROWSER } = process.env;
  const env = BROWSER ? process.env : { ...process.env, PATH: SYSTEM_PATH };
  const opener = Bun.which(BROWSER || (process.platform === "darwin" ? "open" : "xdg-open"), { PATH: env.PATH });
  if (!opener) return;
  Bun.spawn([opener, url], { cwd: "/", env, stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();
}
