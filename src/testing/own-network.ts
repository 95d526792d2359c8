/** Runs a test file again in network and mount namespaces of its own, with made-up hosts and no route out. */
import { expect, test } from "bun:test";
import type { App } from "./app.ts";
import { lacks } from "./process.ts";

/** Every address is on the namespace's own interface. Only loopback's count as loopback to the sandbox. */
export const ADDRESSES = { office: "10.9.0.2", linkLocal: "169.254.9.9", public: "11.9.0.2" };

const HOSTS = [
  "127.0.0.1 localhost dev.test",
  "127.0.0.1 auth.openai.com api.openai.com openrouter.ai",
  `${ADDRESSES.office} mirror.test files.test a.test b.test api.b.test git.test`,
  `${ADDRESSES.public} docs.test other.test third.test`,
  `${ADDRESSES.linkLocal} misleading.test`,
];

const SET_UP = `
  ip link set lo up
  for address in ${Object.values(ADDRESSES).join(" ")}; do ip address add $address/32 dev lo; done
  file=$(mktemp); printf '%s\\n' ${HOSTS.map((line) => `'${line}'`).join(" ")} >$file; chmod a+r $file; mount --bind $file /etc/hosts; rm $file
  exec "$@"`;

/**
 * `define` declares the tests. Outside, they show as one, and ONLY=<pattern> picks among them. Slow ones get
 * more time, and show each result as it comes.
 */
export async function inOwnNetwork(file: string, define: () => unknown, { isSlow = false } = {}) {
  if (process.env.IN_OWN_NETWORK) return void (await define());
  const unshare = ["unshare", process.getuid?.() === 0 ? "-nm" : "-rnm", "sh", "-ec", SET_UP, "-"];
  const works = process.platform === "linux" && Bun.spawnSync([...unshare, "true"]).success;
  test.skipIf(process.platform !== "linux" || lacks(works))(
    "in a network of its own",
    async () => {
      const only = process.env.ONLY ? ["--test-name-pattern", process.env.ONLY] : [];
      const { stderr, exited } = Bun.spawn(
        [...unshare, process.execPath, "test", "--timeout", isSlow ? "900000" : "60000", ...only, file],
        {
          env: { ...process.env, IN_OWN_NETWORK: process.getuid?.() === 0 ? "as root" : "as a user" },
          stdio: ["ignore", "inherit", "pipe"],
        },
      );
      let report = "";
      for await (const text of stderr.pipeThrough(new TextDecoderStream())) {
        report += text;
        if (isSlow) process.stderr.write(text);
      }
      if ((await exited) !== 0) throw new Error(isSlow ? "A test above failed." : report);
      expect(report).toMatch(/ [1-9]\d* pass/);
    },
    isSlow ? 7_200_000 : 300_000,
  );
}

/** A key and a certificate for every made-up host, which is its own authority. */
export function makeCertificate({ sh, read, scratch }: App) {
  const names = HOSTS.flatMap((line) => line.split(" ").slice(1)).map((name) => `DNS:${name}`);
  sh(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test \
    -addext subjectAltName=${names.join(",")} -keyout ../site.key -out ../site.pem`);
  return { tls: { key: read("../site.key"), cert: read("../site.pem") }, path: `${scratch}/site.pem` };
}
