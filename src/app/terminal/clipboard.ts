/** Not every terminal takes OSC 52, and by default tmux does not pass it on. So the system is handed the text too. */
import { SYSTEM_PATH } from "../../ui/system-path.ts";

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
