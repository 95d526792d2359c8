/** The terminal: its launch, a session of 5,000 messages, and whether it sleeps. */
import { type App, startApp } from "../app.ts";
import { seedLongSession } from "../long-session.ts";
import { say } from "../model-server/script.ts";
import { XAGENT } from "../process.ts";
import { type Figures, idleCost, median, quantile, residentMb, sum, withChildren } from "./figures.ts";
import { inTerminal } from "./pty.ts";

const LAUNCHES = 15;
const KEYS = 200;
const MESSAGES_A_TURN = 4;

const PARAGRAPH =
  "Some **prose** with `code` in it, long enough to wrap at least once on a terminal that is 120 columns wide, and then some.";
const SECTION = `## A heading\n\n${PARAGRAPH}\n\n- ${PARAGRAPH}\n\n\`\`\`ts\n${"const row = parse(line, { strict: true });\n".repeat(8)}\`\`\`\n\n`;

const launch = (app: App, args: string[]) => inTerminal([XAGENT, ...args], { cwd: app.repo, env: app.env });

async function medianOfLaunches(time: () => Promise<number>) {
  const times: number[] = [];
  for (let count = 0; count < LAUNCHES; count++) times.push(await time());
  return median(times);
}

export async function measure(): Promise<Figures> {
  // No two are alike, or one would be laid out for all.
  const sections = Array.from({ length: 80 }, (_, index) => SECTION.replace(/Some|row/g, `$&${index}`));
  const streamed = { text: `${sections.join("")}The end.`, chunkChars: 30, chunkDelayMs: 5 };
  await using app = await startApp({ script: [say("Yes."), streamed] });
  const turns = 5_000 / MESSAGES_A_TURN;
  const resume = ["--session", await seedLongSession(app, turns)];

  const firstKey = await medianOfLaunches(async () => {
    await using terminal = launch(app, []);
    return await terminal.firstKeyDrawn();
  });
  const drawnWith = (args: string[], text: string) =>
    medianOfLaunches(async () => {
      await using terminal = launch(app, args);
      return await terminal.written(text);
    });
  const [welcome, resumed] = [await drawnWith([], "/help"), await drawnWith(resume, `Answer ${turns}.`)];

  await using terminal = launch(app, resume);
  await terminal.written(`Answer ${turns}.`);
  terminal.type("Go on.\r");
  await terminal.written("A heading");
  const echoes: number[] = [];
  for (let count = 0; count < KEYS; count++) {
    const key = String.fromCodePoint(0x4e00 + count);
    const typedAt = performance.now();
    terminal.type(key);
    await terminal.written(key);
    echoes.push(performance.now() - typedAt);
    await Bun.sleep(23);
  }
  await terminal.written("The end.");

  const pids = withChildren(terminal.pid);
  const idle = await idleCost(pids);
  return {
    "launch to a typed key drawn, ms": firstKey,
    "launch to the welcome, ms": welcome,
    "launch to a session of 5,000 messages drawn, ms": resumed,
    "echo of a key while text streams into it, median, ms": median(echoes),
    "the same, 99th percentile, ms": quantile(echoes, 0.99),
    "memory afterwards, MB": sum(pids.map(residentMb)),
    "CPU of an idle terminal in 30 s, ms": idle.cpuMs,
    "its wake-ups": idle.wakeUps,
  };
}
