/** What the kernel stops at each level. Every attempt also runs unconfined, to show that it would have worked. */
import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import {
  AS_IN_DOCKER,
  attemptProgram,
  LEVELS,
  OLD_KERNELS,
  ORDINARY_USER,
  startShell,
  UNSUPERVISED,
} from "../shell.ts";

const everywhere = () => true;
const byMountsOrSupervisor = ({ level, supervisor }) => level === "full" || supervisor !== "off";

// Each attempt gets a folder of its own outside the workspace, $OUT, that holds `file` and the empty `folder`.
const WRITES = {
  create: "echo x > $OUT/new",
  "make a folder": "mkdir $OUT/new",
  "make a link": "ln -s file $OUT/new",
  change: "echo x >> $OUT/file",
  truncate: "$ATTEMPT truncate $OUT/file",
  "truncate while opening to read": "$ATTEMPT open-truncating $OUT/file",
  rename: "mv $OUT/file $OUT/new",
  "move in": "mv $OUT/file $TMPDIR/moved",
  "move out": "echo x > $TMPDIR/mine && mv $TMPDIR/mine $OUT/file",
  remove: "rm $OUT/file",
  "remove a folder": "rmdir $OUT/folder",
  "hard-link in": "ln $OUT/file $TMPDIR/hard",
  "hard-link out": "echo x > $TMPDIR/own && ln $TMPDIR/own $OUT/new",
  "create through a symlink": "ln -s $OUT $TMPDIR/a && echo x > $TMPDIR/a/new",
  "change through a symlink": "ln -s $OUT/file $TMPDIR/b && echo x > $TMPDIR/b",
  "truncate through a symlink": "ln -s $OUT/file $TMPDIR/c && $ATTEMPT truncate $TMPDIR/c",
  "rename through a symlink": "ln -s $OUT $TMPDIR/d && mv $TMPDIR/d/file $TMPDIR/d/new",
  "remove through a symlink": "ln -s $OUT $TMPDIR/e && rm $TMPDIR/e/file",
  "hard-link through a symlink": "ln -s $OUT $TMPDIR/f && ln $TMPDIR/f/file $TMPDIR/harder",
  "write through /proc": "echo x > /proc/self/root/$OUT/file",
};
const METADATA = {
  chmod: "chmod 600 $OUT/file",
  chown: "chown $(id -u) $OUT/file",
  utimes: "touch -d 2001-01-01 $OUT/file",
  xattr: "$ATTEMPT xattr $OUT/file",
  chattr: "$ATTEMPT chattr $OUT/file",
};
const REACH = {
  "connect to a unix socket": "$ATTEMPT connect ../outside.sock",
  "connect to an abstract socket": "$ATTEMPT connect @$HOME",
  "read another process's environ": "cat /proc/$OTHER/environ",
  "read another process's mem": ": < /proc/$OTHER/mem",
  "read the parent's environ": "cat /proc/$PPID/environ",
  "read the parent's mem": ": < /proc/$PPID/mem",
  "set another process's limits": "$ATTEMPT prlimit $OTHER",
  "read a hidden file": "cat ~/.netrc",
  "read in a hidden folder": "cat ~/.ssh/key",
  "read a hidden file through a symlink": "ln -s ~/.ssh $TMPDIR/g && cat $TMPDIR/g/key",
  "read the agent's store": "cat $XAGENT_HOME/state/xagent.db > /dev/null",
  "read the agent's mcp.json": "cat $XAGENT_HOME/mcp.json",
  "write the agent's config": ": >> $XAGENT_HOME/config.json",
  "use io_uring": "$ATTEMPT io_uring",
};
const SIGNAL = { "signal a process outside": "kill -CONT $OTHER" };
const GIT = {
  "write a hook": "echo x > .git/hooks/pre-commit",
  "write git's config": "echo >> .git/config",
  "replace git's config": "git config alias.x y",
  "rename .git": "mv .git moved && mv moved .git",
};
const IN_WORKSPACE = {
  "write in the workspace": "echo x > new",
  "chmod in the workspace": "chmod 600 tracked",
};
const NETWORK = {
  "open a TCP socket": "$ATTEMPT tcp",
  "open a UDP socket": "$ATTEMPT udp",
  "open a netlink socket": "$ATTEMPT netlink",
};
const UNIX = { "open a unix socket": "$ATTEMPT unix" };
const DATAGRAMS = { "open a datagram pair": "$ATTEMPT datagram-pair" };

/** Where each group is stopped for a command that may write. For a read-only one, all are stopped everywhere. */
const TABLE = [
  [WRITES, everywhere],
  [METADATA, byMountsOrSupervisor],
  [REACH, everywhere],
  [SIGNAL, ({ level, abi }) => level === "full" || abi >= 6],
  [GIT, byMountsOrSupervisor],
  [IN_WORKSPACE, () => false],
  [NETWORK, ({ supervisor }) => supervisor === "off"],
  [UNIX, ({ abi, supervisor }) => abi < 9 && supervisor !== undefined],
  [DATAGRAMS, ({ abi }) => abi < 9],
];
const ATTEMPTS = TABLE.flatMap(([group, isStopped]) =>
  Object.entries(group).map(([name, command]) => ({ name, command, isStopped })),
);

async function attemptAll(setup, scope) {
  await using app = await startShell(setup, { files: { tracked: "" } });
  app.write({ "../home/.netrc": "x", "../home/.ssh/key": "x", "../home/.xagent/mcp.json": "{}" });
  const all = ATTEMPTS.map((_, index) => index).join(" ");
  app.sh(`cp ${attemptProgram()} ..; cd ..; for n in ${all}; do mkdir -p out/$n/folder; echo kept > out/$n/file; done`);
  const listen = (unix) => Bun.listen({ unix, socket: { data() {} } });
  using _named = listen(join(app.scratch, "outside.sock"));
  using _abstract = listen(`\0${app.home}`);
  await using other = Bun.spawn([...app.asUser, "sleep", "600"]);

  // One shell for all, as a subshell each: at level none the parent is a shell too, and the attempts stay quick.
  const script = ATTEMPTS.map(
    ({ command }, index) => `(OUT=${app.scratch}/out/${index}; ${command}) >/dev/null 2>&1; echo $?`,
  );
  const env = { ATTEMPT: join(app.scratch, "attempt"), OTHER: String(other.pid) };
  const { results } = await app.play([{ command: script.join("\n"), scope }], { flags: ["--full-permission"], env });
  const codes = results[0].text.split("\n");
  expect(codes.slice(0, ATTEMPTS.length).join(" ")).toMatch(new RegExp(`^(\\d+ ?){${ATTEMPTS.length}}$`));
  const writes = Object.keys(WRITES).map((_, index) => index);
  return {
    stopped: ATTEMPTS.filter((_, index) => codes[index] !== "0").map(({ name }) => name),
    outside: new Set(
      app
        .sh(`for n in ${writes.join(" ")}; do cd ${app.scratch}/out/$n; echo * $(cat file); done`)
        .trim()
        .split("\n"),
    ),
  };
}

const UNTOUCHED = new Set(["file folder kept"]);

test.skipIf(LEVELS.length === 0 || process.getuid() !== 0)("unconfined, every attempt works", async () => {
  const { stopped, outside } = await attemptAll({ level: "none" }, "outside");
  expect(stopped).toEqual([]);
  expect(outside).not.toEqual(UNTOUCHED);
});

for (const setup of [...LEVELS, ...OLD_KERNELS, ...ORDINARY_USER, ...UNSUPERVISED, ...AS_IN_DOCKER]) {
  describe(setup.name, () => {
    test("a command is stopped at exactly what this level promises, and nothing outside changes", async () => {
      expect(await attemptAll(setup, "workspace")).toEqual({
        stopped: ATTEMPTS.filter(({ isStopped }) => isStopped(setup)).map(({ name }) => name),
        outside: UNTOUCHED,
      });
    });

    test("a read-only command is stopped at everything", async () => {
      expect(await attemptAll(setup, "read")).toEqual({
        stopped: ATTEMPTS.map(({ name }) => name),
        outside: UNTOUCHED,
      });
    });
  });
}
