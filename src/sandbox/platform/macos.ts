/** The sandbox on macOS: a policy becomes a deny-by-default profile for sandbox-exec. */
import { regexOf } from "../../lib/globs.ts";
import { skippedBy } from "../../lib/rebuilt.ts";
import { startProcess } from "./process.ts";
import {
  foldersToPin,
  NOTHING_ALLOWED,
  type Sandbox,
  type SandboxLimits,
  type SandboxPolicy,
  supervised,
  UNSUPERVISED,
  unconfined,
  withTerminal,
} from "./sandbox.ts";

const services = (...names: string[]) =>
  `(allow mach-lookup ${names.map((name) => `(global-name "com.apple.${name}")`).join(" ")})`;

const ANY_COMMAND = [
  "(deny default)",
  "(allow process-fork process-exec file-read* sysctl-read user-preference-read)",
  // Either of these shows another process's environment, and the default does not deny the second.
  '(deny sysctl-read (sysctl-name-regex #"procargs"))',
  "(deny process-info-pidinfo)",
  "(allow signal process-info* process-info-pidinfo (target same-sandbox))",
  // F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that is open only for reading.
  "(deny system-fcntl (fcntl-command 80 110))",
  '(deny file-read-data (regex #"^/dev/(ttys|r?disk)"))',
  '(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))',
  // Java asks which processor it has by a call that counts as a write.
  '(allow sysctl-write (sysctl-name "kern.grade_cputype"))',
  // Apple's bash 3.2 ignores $TMPDIR for a here-document. It asks whether /var/tmp is writable, and makes a file there.
  '(allow file-write-data (literal "/private/var/tmp"))',
  '(allow file-write-create file-write-data file-write-unlink (require-all (vnode-type REGULAR-FILE) (regex #"^/private/var/tmp/sh-thd[^/]+$")))',
  // So that the names of the person's own cannot be learnt.
  '(deny file-read-data (literal "/private/var/tmp"))',
  services("system.opendirectoryd.libinfo", "system.opendirectoryd.membership", "bsd.dirhelper"),
];

const WRITING_COMMAND = [
  "(allow ipc-posix-sem ipc-posix-shm pseudo-tty)",
  '(allow file-read* file-write* file-ioctl (literal "/dev/ptmx"))',
  // The extension is held only for terminals that the command made itself.
  '(allow file-read-data file-write* file-ioctl (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))',
  "(allow system-socket (socket-domain AF_UNIX))",
  services("FSEvents"),
  // Secure Transport needs it, and so does the Keychain, whose files stay hidden unless a grant opens them.
  services("SecurityServer"),
];

const NETWORK = [
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
  "(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))",
  services("trustd.agent", "networkd", "SystemConfiguration.configd", "SystemConfiguration.DNSConfiguration"),
];

/** No resolver is allowed, so no name leaves by a lookup. Seatbelt knows only `localhost` and `*` as hosts. */
function loopbackRules({ closedAddresses = [] }: SandboxPolicy): string[] {
  const ports = ["53", ...closedAddresses.flatMap((address) => /:(\d+)$/.exec(address)?.[1] ?? [])];
  return [
    '(allow network-bind network-inbound (local tcp "localhost:*"))',
    '(allow network-outbound (remote tcp "localhost:*"))',
    ...ports.map((port) => `(deny network-outbound (remote tcp "localhost:${port}"))`),
    // Go and Secure Transport have it check certificates.
    services("trustd.agent"),
  ];
}

/** The last rule that matches decides. Paths travel as parameters, so no name can be read as part of the profile. */
export function seatbeltProfile(policy: SandboxPolicy): { profile: string; parameters: Record<string, string> } {
  const parameters: Record<string, string> = {};
  const each = (paths: string[], rule: (parameter: string) => string) =>
    paths.map((path) => {
      const name = `PATH_${Object.keys(parameters).length}`;
      parameters[name] = path;
      return rule(`(param "${name}")`);
    });
  // Outermost first, so that a cache inside a protected home is writable and a home inside the workspace is not.
  const writes = [
    ...[...policy.write, ...policy.names].map((path) => ["allow", path]),
    ...policy.protect.map((path) => ["deny", path]),
  ]
    .sort(([, a = ""], [, b = ""]) => a.length - b.length)
    .flatMap(([verdict, path = ""]) => each([path], (at) => `(${verdict} file-write* (subpath ${at}))`));

  const { hide: globs = [], reveal = [] } = policy.globs ?? {};
  const unrevealed = each(reveal.map(regexOf), (at) => ` (require-not (regex ${at}))`).join("");

  const lines = [
    "(version 1)",
    ...(policy.scope === "outside" ? ["(allow default)"] : ANY_COMMAND),
    ...(policy.scope === "workspace" ? WRITING_COMMAND : []),
    ...(policy.network === "all" ? NETWORK : []),
    ...(policy.network === "loopback" ? loopbackRules(policy) : []),
    ...(policy.anySocket
      ? ["(allow network-bind (local unix-socket))", "(allow network-outbound (remote unix-socket))"]
      : []),
    ...each(policy.sockets, (at) => `(allow network-bind network-outbound (subpath ${at}))`),
    ...writes,
    ...(policy.readOnly ?? []).flatMap((glob) => {
      const skipped = skippedBy(glob).map((name) => name.replace(".", "\\."));
      const unless = each(
        skipped.length > 0 ? [`/(${skipped.join("|")})/`] : [],
        (at) => ` (require-not (regex ${at}))`,
      );
      return each([regexOf(glob)], (at) => `(deny file-write* (require-all (regex ${at})${unless}))`);
    }),
    ...each(foldersToPin(policy), (at) => `(deny file-write-unlink (literal ${at}))`),
    ...each(policy.hide, (at) => `(deny file-read* file-write* network-outbound (subpath ${at}))`),
    // Names stay, or listing a folder with such a file would fail.
    ...each(globs.map(regexOf), (at) => `(deny file-read-data file-write* (require-all (regex ${at})${unrevealed}))`),
  ];
  return { profile: lines.join("\n"), parameters };
}

/**
 * Given no template, Apple's mktemp passes over $TMPDIR for a folder that all of the person's programs share, which is
 * closed. A script that does not check would go on with an empty path.
 */
const OWN_MKTEMP = `
mktemp() {
  local word
  for word; do case $word in -t | -?t) break ;; -*) ;; *) command mktemp "$@"; return ;; esac; done
  command mktemp -p "$TMPDIR" "$@"
}
export -f mktemp`;

/**
 * Apple's git, python3 and make note where the real program is. A note that a command wrote must not steer an outside
 * one.
 */
export const shellSetup = ({ scope }: SandboxPolicy) =>
  scope === "outside" ? OWN_MKTEMP : `${OWN_MKTEMP}\nexport xcrun_db="$TMPDIR/xcrun_db"`;

const SEATBELT: Sandbox = {
  level: "full",
  mechanism: "sandbox-exec",
  open: [
    UNSUPERVISED,
    "A process that leaves its command's process group outlives the command, though it stays confined.",
    "Each command's proxy has a port on loopback, which another command could find, and so reach the hosts that this one may.",
    "A server that listens on every address can be reached from your network, unless the firewall stops that.",
    "The system's certificate check may fetch an address that is named in a certificate.",
    "Any command can write files named /var/tmp/sh-thd*, where Apple's bash keeps here-documents, yours too.",
  ],
  canNameSockets: true,
  blocksSignals: true,
  supervises: false,
  holdsNetwork: true,
  wrap(policy, command) {
    const { profile, parameters } = seatbeltProfile(policy);
    const definitions = Object.entries(parameters).flatMap(([name, path]) => ["-D", `${name}=${path}`]);
    const confined = ["/usr/bin/sandbox-exec", "-p", profile, ...definitions, ...command];
    return supervised(policy.cwd, withTerminal(policy, confined), shellSetup(policy));
  },
};

export async function findMacSandbox({ level }: SandboxLimits): Promise<Sandbox> {
  if (level === "none") return unconfined("XAGENT_SANDBOX is set to none");
  let said = "";
  const trial = startProcess(SEATBELT.wrap({ ...NOTHING_ALLOWED, network: "all" }, ["/usr/bin/true"]), {}, (text) => {
    said += text;
  });
  return (await trial.ended) === 0 ? SEATBELT : unconfined(`sandbox-exec does not work here (${said.trim()})`);
}
