/** xagent beside each peer that is on the PATH. They take turns, and each figure is a median. The chart goes to dist/speed.svg. */
import { AGENTS } from "./agents.ts";
import { chartOf } from "./chart.ts";
import { type Figures, median } from "./figures.ts";
import { setUp } from "./launches.ts";

const ROUNDS = 5;

/** By measure, and then by agent. */
export type Table = Record<string, Record<string, number>>;

async function round(agent: Awaited<ReturnType<typeof setUp>>): Promise<Figures> {
  const [version, reply, key, shell, read] = [
    await agent.version(),
    await agent.reply(),
    await agent.firstKey(),
    await agent.shell(),
    await agent.read(),
  ];
  return {
    "--version, ms": version,
    "launch to first request, ms": reply.firstMs,
    "launch to a typed key drawn, ms": key,
    "shell step, ms": shell.stepMs,
    "read step, over 300 reads, ms": read.stepMs,
    "first request, kB": reply.firstKb,
    "peak memory, one reply, MB": reply.memoryMb,
    "peak memory, 300 reads, MB": read.memoryMb,
  };
}

async function race(): Promise<Table> {
  await using stack = new AsyncDisposableStack();
  const entrants = [];
  for (const agent of AGENTS.filter(({ program }) => Bun.which(program))) {
    const launches = stack.use(await setUp(agent));
    // What a first launch sets up is not counted.
    await launches.reply();
    await launches.firstKey();
    entrants.push({ name: agent.name, launches, rounds: [] as Figures[] });
  }
  for (let count = 0; count < ROUNDS; count++)
    for (const { launches, rounds } of entrants) rounds.push(await round(launches));
  for (const { launches } of entrants) launches.grow();
  for (let count = 0; count < ROUNDS; count++)
    for (const { launches, rounds } of entrants) {
      const { stepMs, firstStepMs } = await launches.shell();
      const large = { "shell step in 100,000 files, ms": stepMs, "first shell step in 100,000 files, ms": firstStepMs };
      rounds[count] = { ...rounds[count], ...large };
    }

  const table: Table = {};
  for (const { name, rounds } of entrants) {
    for (const what of Object.keys(rounds[0] ?? {}))
      table[what] = { ...table[what], [name]: median(rounds.map((figures) => figures[what] ?? Number.NaN)) };
  }
  return table;
}

/** In namespaces of its own, where a peer can reach nothing but loopback, and can leave no process behind. */
export async function measure(): Promise<Figures> {
  const inside = 'ip link set lo up && "$0" "$1"';
  const table: Table =
    await Bun.$`unshare --map-root-user --net --pid --fork --mount-proc sh -c ${inside} ${process.execPath} ${import.meta.path}`
      // Peers' sandboxes leave the usual temp folder writable, and Codex will not keep its home there.
      .env({ PATH: process.env.PATH, TMPDIR: "/var/tmp" })
      .json();
  await Bun.write("dist/speed.svg", chartOf(table));
  return Object.fromEntries(
    Object.entries(table).flatMap(([what, row]) =>
      Object.entries(row).map(([name, value]) => [`${what}, ${name}`, value]),
    ),
  );
}

if (import.meta.main) console.log(JSON.stringify(await race()));
