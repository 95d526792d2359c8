/** Calls the desktop's own programs, to open a URL or to copy text. */

/** Where a front end finds the desktop's own programs. Not the person's PATH, which may lead into a workspace. */
const SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin:/snap/bin:/run/current-system/sw/bin";

/** Tries the person's browser. They are shown the address too, since there may be none. */
export function openUrl(url: string) {
  const { BROWSER } = process.env;
  const env = BROWSER ? process.env : { ...process.env, PATH: SYSTEM_PATH };
  const opener = Bun.which(BROWSER || (process.platform === "darwin" ? "open" : "xdg-open"), { PATH: env.PATH });
  if (!opener) return;
  Bun.spawn([opener, url], { cwd: "/", env, stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();
}

// Not every terminal takes OSC 52, and by default tmux does not pass it on. So the system is handed the text too.

export function copyToSystem(text: string) {
  const { env, platform } = process;
  const commands = [
    env.TMUX && "tmux load-buffer -w -",
    platform === "darwin" && !env.SSH_TTY && "pbcopy",
    env.WAYLAND_DISPLAY ? "wl-copy" : env.DISPLAY && "xclip -selection clipboard",
  ];
  for (const [name = "", ...args] of commands.flatMap((command) => (command ? [command.split(" ")] : []))) {
    const program = Bun.which(name, { PATH: SYSTEM_PATH });
    if (program) Bun.spawn([program, ...args], { stdio: [Buffer.from(text), "ignore", "ignore"], cwd: "/" }).unref();
  }
}
