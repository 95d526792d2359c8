/** Keeps the machine from going to sleep for being idle. The person can still put it to sleep. */
import type { Services } from "../../runtime/services.ts";
import { trustedPath } from "../../sandbox/boundary/trusted-path.ts";

/** Each holds while its command runs. `cat` ends when its pipe closes, so it never outlives this process. */
const INHIBITOR =
  process.platform === "darwin"
    ? ["caffeinate", "-i", "cat"]
    : ["systemd-inhibit", "--what=idle", "--who=xagent", "--why=A run is working", "cat"];

/** One process serves all the runs. */
let inhibitor: Bun.Subprocess<"pipe"> | undefined;
let holders = 0;

export function keepAwake(services: Services, until: AbortSignal) {
  if (until.aborted) return;
  if (holders++ === 0) inhibitor = startInhibitor(services);
  until.addEventListener("abort", () => {
    if (--holders === 0) void inhibitor?.stdin.end();
  });
}

function startInhibitor(services: Services) {
  const env = { PATH: trustedPath(services), DBUS_SYSTEM_BUS_ADDRESS: services.env.DBUS_SYSTEM_BUS_ADDRESS };
  try {
    // Detached, so that it outlives the terminal as the run does.
    return Bun.spawn(INHIBITOR, { cwd: "/", env, stdio: ["pipe", "ignore", "ignore"], detached: true });
  } catch {
    // This system offers no way.
    return undefined;
  }
}
