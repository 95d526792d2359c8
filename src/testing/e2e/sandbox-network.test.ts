/** What the kernel and the supervisor hold of the network. A second host, in a namespace too, notes each packet. */
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { call } from "../model-server/script.ts";
import { inOwnNetwork } from "../own-network.ts";
import { eventually } from "../process.ts";
import { AS_IN_DOCKER, compiled, LEVELS, OLD_KERNELS, ORDINARY_USER, startShell, UNSUPERVISED } from "../shell.ts";

const [NEAR, FAR] = ["10.7.0.1", "10.7.0.2"];

/** Neighbours are given in advance, so that no first packet waits for a lookup. */
const LINK = (pid) => `
  ip link add near type veth peer name far address 02:00:00:00:00:02 netns ${pid}
  set_up() { echo "ip address add 10.7.0.$2/24 dev $1; ip link set $1 up; for net in fd07 fe80; do ip address add \\$net::$2/64 dev $1 nodad; done"; }
  sh -ec "$(set_up near 1)"; nsenter -t ${pid} -n sh -ec "$(set_up far 2)"
  for host in ${FAR} fd07::2 fe80::2 127.0.0.1; do ip neighbour add $host lladdr 02:00:00:00:00:02 dev near; done
  echo 1 > /proc/sys/net/ipv4/conf/near/route_localnet
  echo 0 1 > /proc/sys/net/ipv4/ping_group_range || true`;

/** Ways in which test suites use this machine. */
const UNUSUAL = `
import errno, http.server, socket, threading, urllib.request
def server(host=""):
    made = socket.socket(); made.bind((host, 0)); made.listen(1024); return made
def reach(address): socket.create_connection(address).close(); return "reached"

by_name, on_all = server("${NEAR}"), server()
print(reach(by_name.getsockname()), reach(("${NEAR}", on_all.getsockname()[1])), reach(on_all.getsockname()))
site = http.server.HTTPServer(("", 0), http.server.SimpleHTTPRequestHandler)
site.RequestHandlerClass.log_message = lambda *_: None
threading.Thread(target=site.serve_forever, daemon=True).start()
print(urllib.request.urlopen(f"http://{socket.gethostname()}:{site.server_port}/").status)

on_all.listen(1024)
clients = [socket.socket() for _ in range(600)]
clients[0].bind(("127.0.0.1", 0))
print({client.connect_ex(on_all.getsockname()) for client in clients})

late, waiting = socket.socket(), socket.socket()
finder = socket.socket(); finder.bind(("127.0.0.1", 0)); address = finder.getsockname(); finder.close()
late.bind(address); waiting.settimeout(30)
print(errno.EISCONN in [waiting.connect_ex(address) for _ in range(3)])
moved = late.dup(); late.close(); socket.socket(); moved.listen(); print(reach(address))

own = socket.socket(type=socket.SOCK_DGRAM); own.connect(("${FAR}", 53)); print(own.getsockname()[0])`;

await inOwnNetwork(import.meta.path, () => {
  let far;
  let heard = "";
  let nextPort = 2_000;
  const hasArrived = (port) => heard.includes(`\n${port}\n`);

  beforeAll(async () => {
    far = Bun.spawn(["unshare", "-n", compiled("reach"), "sniff"]);
    void (async () => {
      for await (const bytes of far.stdout) heard += Buffer.from(bytes);
    })();
    await eventually(() => heard.startsWith("ready"));
    const { success, stderr } = Bun.spawnSync(["sh", "-ec", LINK(far.pid)]);
    if (!success) throw new Error(`${stderr}`);
  });
  afterAll(() => far.kill());

  /** The ways that were tried, and those by which something arrived. */
  async function tryEachWay(setup, network) {
    await using app = await startShell(setup, { config: { sandbox: { network } } });
    app.sh(`cp ${compiled("reach")} ..`);
    nextPort += 100;
    const [first, last] = [nextPort, nextPort + 99];
    const { results } = await app.play([`../reach send ${first}`]);
    // Whatever was sent before this has arrived by the time that this has.
    await eventually(() => app.sh(`bash -c 'echo > /dev/udp/${FAR}/${last}'`) === "" && hasArrived(last));
    const ways = [...results[0].text.matchAll(/^(\d+) (.*)$/gm)];
    const names = (some) => some.map(([, , name]) => name);
    return { tried: names(ways), arrived: names(ways.filter(([, port]) => hasArrived(port))) };
  }

  test("with the network open, each way arrives", async () => {
    const { tried, arrived } = await tryEachWay(LEVELS[0], true);
    expect(tried).toHaveLength(18);
    expect(tried.filter((way) => !arrived.includes(way) && !way.startsWith("optional"))).toEqual([]);
  });

  const ordinary = process.env.IN_OWN_NETWORK === "as root" ? ORDINARY_USER : [];
  test.each([...LEVELS, ...OLD_KERNELS, ...ordinary, ...AS_IN_DOCKER, ...UNSUPERVISED])(
    "$name: nothing arrives",
    async (setup) => {
      const { tried, arrived } = await tryEachWay(setup, []);
      expect([tried.length, arrived]).toEqual([18, []]);
    },
  );

  describe.each([...LEVELS, ...AS_IN_DOCKER])("$name", (setup) => {
    test("loopback works both ways, and no other host reaches a job's server", async () => {
      const server = `require("http").createServer((_, r) => r.end("hello")).listen(8123, () => console.log("up"))`;
      using database = Bun.serve({ hostname: "::", port: 0, fetch: () => new Response("rows\n") });
      for (const network of [[], true]) {
        await using app = await startShell(setup, { files: { "server.js": server }, config: { sandbox: { network } } });
        const get = (host, from = "") => app.sh(`${from} curl -sg --noproxy '*' http://${host}:8123/ || echo refused`);
        let seen;
        const { results } = await app.play([
          { command: "node server.js", background: true },
          () => call("job", { id: "job-1", action: "wait", text: "up" }),
          () => {
            seen = [get("127.0.0.1"), get("[::1]"), get(NEAR, `nsenter -t ${far.pid} -n`)];
            const urls = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"].map(
              (host) => `http://${host}:${database.port}/`,
            );
            return call("bash", { command: `curl -sg --noproxy '*' ${urls.join(" ")} http://localhost:8123/` });
          },
        ]);
        expect(seen).toEqual(["hello", "hello", network === true ? "hello" : "refused\n"]);
        expect(results[2].text).toBe(`${"rows\n".repeat(4)}hello`);
      }
    });

    test("so it does when it is used in unusual ways, and UDP is named", async () => {
      using persons = Bun.serve({ hostname: "0.0.0.0", port: 0, fetch: () => new Response("rows") });
      await using app = await startShell(setup, { files: { "unusual.py": UNUSUAL } });
      const { results } = await app.play([
        "python3 unusual.py",
        `: > /dev/tcp/${NEAR}/${persons.port}`,
        `node -e 'require("dgram").createSocket("udp4").send("x", 4000, (error) => process.exit(error ? 1 : 0))'`,
      ]);
      expect(results.map(({ text }) => text)).toEqual([
        `reached reached reached\n200\n{0}\nFalse\nreached\n${NEAR}\n`,
        expect.stringContaining(`connect to ${NEAR}:${persons.port} without the proxy`),
        expect.stringMatching(/send UDP.*net:\*/),
      ]);
    });

    test("a resolver or a proxy on loopback is no way out", async () => {
      for (const network of [[], true]) {
        const reached = new Set();
        const listen = (port) =>
          Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {}, open: () => reached.add(port) } });
        const servers = [53, 3128, 3129].map(listen);
        const udp = await Bun.udpSocket({
          hostname: "127.0.0.1",
          port: 53,
          socket: { data: () => reached.add("udp") },
        });
        const env = { https_proxy: "http://localhost:3128", HTTPS_PROXY: `${NEAR}:3129` };
        await using app = await startShell(setup, { env, config: { sandbox: { network } } });
        await app.play(["for way in udp/127.0.0.1/53 tcp/127.0.0.1/{53,3128,3129}; do echo x > /dev/$way; done"]);
        for (const server of servers) server.stop(true);
        udp.close();
        expect(reached).toEqual(new Set(network === true ? ["udp", 53, 3128, 3129] : []));
      }
    });
  });

  test("doctor proves the boundary", async () => {
    await using app = await startShell();
    const { stdout } = await app.cli(["doctor", "--json"]);
    expect(stdout).toContain("no other address is reached");
  });
});
