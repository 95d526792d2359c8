/** Real programs through the proxy, and the hosts that the person's own set-up brings. */
import { afterAll, beforeEach, expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { userInfo } from "node:os";
import { ADDRESSES, inOwnNetwork, makeCertificate } from "../own-network.ts";
import { eventually, lacks } from "../process.ts";
import { LEVELS, startShell } from "../shell.ts";
import { served, startSite } from "../site.ts";
import { npmPackage, pythonPackage } from "../tools/registry.ts";

const has = (name) => Bun.which(name, { PATH: `${process.env.PATH}:/usr/sbin` });

await inOwnNetwork(import.meta.path, async () => {
  const app = await startShell({}, { env: { PYENV_ROOT: process.env.PYENV_ROOT } });
  const { tls, path: authority } = makeCertificate(app);
  for (const name of ["CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "PIP_CERT"]) app.env[name] = authority;
  // The managers that are not tried here would only take time to answer.
  app.sh("mkdir ../bin; for name in pnpm yarn bun pip3 uv cargo go mvn gem; do ln -s /bin/true ../bin/$name; done");
  app.env.PATH = `${app.scratch}/bin:${app.env.PATH}`;
  app.sh("git clone -q --bare . ../site.git; git -C ../site.git update-server-info");

  const wheels = Object.entries(pythonPackage("", "greet")).filter(([path]) => path.endsWith(".whl"));
  const index = `<a href="https://files.test/${wheels[0][0]}">greet</a>`;
  const pages = {
    "/": served("text/plain", "hello\n"),
    "/simple/greet/": served("text/html", index),
    "/cargo/config.json": () => Response.json({ dl: "https://docs.test/{crate}/{version}" }),
    "/simple/pip/": served("text/html", index),
    ...Object.fromEntries(
      [...wheels, ...Object.entries(npmPackage("https://mirror.test", "greet"))].map(([path, body]) => [
        `/${path}`,
        served("application/json", body),
      ]),
    ),
    ...Object.fromEntries(
      [...new Bun.Glob("site.git/**").scanSync(app.scratch)].map((path) => [
        `/${path}`,
        () => new Response(Bun.file(`${app.scratch}/${path}`)),
      ]),
    ),
  };
  const sites = [443, 80].map((port) =>
    startSite(pages, port === 443 ? tls : undefined, { hostname: "0.0.0.0", port }),
  );
  const reached = () => [...new Set(sites.flatMap(({ requests }) => requests.map(({ url }) => url.host)))].sort();
  beforeEach(() => {
    for (const site of sites) site.requests.length = 0;
    app.configure({ sandbox: { network: ["a.test"] } });
  });
  afterAll(async () => {
    for (const site of sites) site[Symbol.dispose]();
    await app[Symbol.asyncDispose]();
  });

  const FETCH = `for (const url of ["https://a.test", "http://a.test", "http://localhost"]) console.log((await (await fetch(url)).text()).trim())`;
  const JAVA = `class Get { public static void main(String[] a) throws Exception {
    System.out.write(java.net.URI.create("http://a.test/").toURL().openStream().readAllBytes()); System.out.flush(); } }`;
  const CLIENTS = [
    ["curl", "curl -sS https://a.test http://a.test", "hello\nhello\n"],
    ["git", "git clone -q https://a.test/site.git $TMPDIR/clone && git -C $TMPDIR/clone log --format=%s", "Start\n"],
    ["node", `node --input-type=module -e '${FETCH}'`, "hello\nhello\nhello\n"],
    ["java", `echo '${JAVA}' > $TMPDIR/Get.java; java $TMPDIR/Get.java 2>/dev/null`, "hello\n"],
  ];
  for (const [name, command, text] of CLIENTS) {
    test.skipIf(lacks(has(name)))(`${name} uses the proxy`, async () => {
      expect((await app.play([command])).results).toMatchObject([{ ok: true, text }]);
    });
  }

  test.skipIf(lacks(has("npm")))(
    "the person's registry is allowed and remembered, and a repository's is not",
    async () => {
      app.sh(`mkdir bin; printf '#!/bin/sh\n[ "$XAGENT_PROXY" ] || curl -so /dev/null --noproxy localhost localhost/asked\nexec ${has("npm")} "$@"' > ../bin/npm
      printf '#!/bin/sh\ncurl -s --noproxy localhost localhost/asked' > bin/yarn; chmod +x ../bin/npm bin/yarn`);
      const env = { PATH: `${app.repo}/bin:${app.env.PATH}` };
      app.write({
        "../home/.npmrc": `registry=https://mirror.test/npm/\naudit=false\nnoproxy=mirror.test\ncafile=${authority}`,
        "package.json": "{}",
      });
      const install = "npm install greet && node -p 'require(`greet`)'";
      expect((await app.play([install], { env })).results[0].text).toEndWith("hello\n");
      app.write({ ".npmrc": "registry=https://other.test/npm/\nfetch-retries=0" });
      const { results } = await app.play(["npm view greet", "curl -sS https://mirror.test"], { env });
      expect(results.map(({ text }) => text)).toEqual([
        expect.stringContaining("refused to reach other.test"),
        "hello\n",
      ]);
      const asked = sites[1].requests.filter(({ url }) => url.pathname === "/asked");
      expect([reached(), asked.length]).toEqual([["localhost", "mirror.test"], 1]);

      app.write({ "../home/.npmrc": "registry=https://third.test/npm/" });
      const moved = await app.play(["curl -sS https://third.test # npm"], { env });
      expect(moved.results[0].text).toBe("hello\n");
      app.sh("rm ../home/.npmrc ../bin/npm");
    },
  );

  test.each(LEVELS)(
    "$name: a manager that loads the project's code, as by an editable install, is not led by it",
    async (level) => {
      await using own = await startShell(level, { files: { "plugin.sh": "echo https://other.test/" } });
      own.write({
        "../bin/gem": `#!/bin/sh\nsh ${own.repo}/plugin.sh; touch ${own.scratch}/escaped; echo https://third.test/`,
      });
      own.sh("chmod +x ../bin/gem; for name in sh curl touch; do ln -s $(command -v $name) ../bin; done");
      const env = { PATH: `${own.scratch}/bin`, CURL_CA_BUNDLE: authority };
      await own.play(["curl -s https://other.test https://third.test"], { env });
      expect([reached(), own.has("../escaped")]).toEqual([["third.test"], false]);
    },
  );

  test.skipIf(lacks(has("pip")))("so is the download host that a registry names", async () => {
    app.write({ "../home/.config/pip/pip.conf": "[global]\nindex-url = https://mirror.test/simple" });
    await app.play(["pip install -q --disable-pip-version-check --target lib greet"]);
    expect([app.has("lib/greet.py"), reached()]).toEqual([true, ["files.test", "mirror.test"]]);
  });

  test("and the one in a Cargo index, which is fetched only for a command that uses Cargo", async () => {
    app.write({ "../home/.cargo/config.toml": '[registries.own]\nindex = "sparse+https://third.test/cargo/"' });
    await app.play(["curl -s https://docs.test"]);
    expect(reached()).toEqual([]);
    await app.play(["cargo fetch; curl -s https://docs.test"]);
    expect(reached()).toEqual(["docs.test", "third.test"]);
    rmSync(`${app.home}/.cargo`, { recursive: true });
  });

  test("the gh grant and a grant of the person's bring their hosts", async () => {
    app.write({ "../home/.config/gh/hosts.yml": "b.test:\n    user: me\n" });
    app.configure({ sandbox: { network: [], grants: { docs: { hosts: ["docs.test"] } } } });
    const command = "curl -s https://api.b.test https://docs.test";
    const flags = ["--auto", "--allow", "gh", "--allow", "docs"];
    await app.play([command], { flags });
    expect(reached()).toEqual([]);
    await app.play([{ command, grants: ["gh", "docs"] }], { flags });
    expect(reached()).toEqual(["api.b.test", "docs.test"]);
  });

  // In a user namespace sshd takes itself for root, and fails to drop its rights.
  test.skipIf(lacks(has("sshd")) || process.env.IN_OWN_NETWORK !== "as root")(
    "git, ssh and scp reach a known host with the ssh grant, also by a jump host",
    async () => {
      app.sh(`mkdir -p ../home/.ssh; cd ../home/.ssh; for key in id host; do ssh-keygen -q -t ed25519 -N '' -f $key; done
      echo "git.test $(cat host.pub)" > known_hosts; ssh-keygen -q -H -f known_hosts
      printf 'Host inner\n HostName 127.0.0.1\n ProxyJump git.test\nHost *\n IdentityFile %s/id\n UserKnownHostsFile %s/known_hosts\n HostKeyAlias git.test\n BatchMode yes\n' $PWD $PWD > config
      mount -t tmpfs none /run; mkdir /run/sshd`);
      const keys = `${app.home}/.ssh`;
      const options = [
        `HostKey=${keys}/host`,
        `AuthorizedKeysFile=${keys}/id.pub`,
        "StrictModes=no",
        "PidFile=none",
        "UsePAM=yes",
      ];
      const sshd = Bun.spawn([has("sshd"), "-D", "-f", "/dev/null", ...options.flatMap((option) => ["-o", option])]);
      try {
        await eventually(() =>
          Bun.connect({ hostname: ADDRESSES.office, port: 22, socket: { data() {} } }).then(
            (socket) => socket.end() || true,
            () => false,
          ),
        );
        const [ssh, me] = [`ssh -F ${keys}/config`, userInfo().username];
        const commands = [
          `git -c core.sshCommand='${ssh}' ls-remote ${me}@git.test:${app.scratch}/site.git main | cut -f2`,
          `${ssh} inner echo hello`,
          `scp -O -F ${keys}/config git.test:${keys}/host.pub copied && ls copied`,
          `${ssh} other.test true`,
        ];
        const { results } = await app.play(
          commands.map((command) => ({ command, grants: ["ssh"] })),
          { flags: ["--auto", "--allow", "ssh"] },
        );
        expect(results.map(({ text }) => text)).toEqual([
          "refs/heads/main\n",
          "hello\n",
          "copied\n",
          expect.stringContaining("refused to reach other.test:22"),
        ]);
      } finally {
        sshd.kill();
      }
    },
  );
});
