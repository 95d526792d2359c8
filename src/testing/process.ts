/** The compiled binary as a test sees it. */
import { join } from "node:path";
import type { EventType, RunEvent } from "../protocol/events.ts";

export const XAGENT = join(import.meta.dir, "../../dist/xagent");

export interface SpawnOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
  /** Text or bytes to pipe in, or "pipe" to keep stdin open. By default it is /dev/null. */
  stdin?: string | Uint8Array;
  /** A command that runs the binary, such as `["unshare", "-r"]`. */
  through?: string[];
}

/** As long as the longest test may take, so that a slow machine fails no wait that the test would have allowed. */
const MAX_WAIT_MS = 300_000;

/** Waits for something to become true. */
export async function eventually<T>(look: () => T | Promise<T>, everyMs = 10): Promise<NonNullable<T>> {
  for (const end = performance.now() + MAX_WAIT_MS; performance.now() < end; await Bun.sleep(everyMs)) {
    const found = await look();
    if (found) return found;
  }
  throw new Error(`This never became true: ${look}`);
}

export function spawnXagent(args: string[], { cwd, env, stdin, through = [] }: SpawnOptions) {
  const child = Bun.spawn([...through, XAGENT, ...args], {
    cwd,
    env,
    stdin: stdin === undefined ? "ignore" : stdin === "pipe" ? "pipe" : Buffer.from(stdin),
    stderr: "pipe",
  });
  const lines: string[] = [];
  let unfinishedLine = "";
  let onLine = (_line: string) => {};
  const reading = (async () => {
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      const pieces = (unfinishedLine + text).split("\n");
      unfinishedLine = pieces.pop() ?? "";
      for (const line of pieces) {
        lines.push(line);
        onLine(line);
      }
    }
  })();
  const ended = Promise.all([child.exited, child.stderr.text(), reading]).then(([exitCode, stderr]) => ({
    exitCode,
    stderr,
    stdout: [...lines, unfinishedLine].join("\n"),
  }));
  return {
    child,
    /** The whole lines of stdout so far. */
    lines,
    ended,
    onLine(listener: typeof onLine) {
      onLine = listener;
    },
  };
}

export const ofType = <Type extends EventType>(events: RunEvent[], type: Type) =>
  events.filter((event) => event.type === type) as unknown as RunEvent<Type>[];

/** A `--json` run in progress. */
export function watchRun({ child, lines, ended }: ReturnType<typeof spawnXagent>) {
  const events = (): RunEvent[] => lines.map((line) => JSON.parse(line)).filter(({ type }) => type !== "result");
  let isOver = false;
  void ended.then(() => {
    isOver = true;
  });
  return {
    child,
    events,
    /** The first event of that type that passes `test`. Fails if the process ends without one. */
    until: <Type extends EventType>(type: Type, test: (event: RunEvent<Type>) => boolean = () => true) =>
      eventually(async () => {
        const found = ofType(events(), type).find(test);
        if (!found && isOver) throw new Error(`No ${type} event came.\n${lines.at(-1)}\n${(await ended).stderr}`);
        return found;
      }),
    async finished() {
      const end = await ended;
      const all = events();
      const last = JSON.parse(lines.at(-1) ?? "null");
      return {
        ...end,
        events: all,
        result: last?.type === "result" ? last : undefined,
        of: <Type extends EventType>(type: Type) => ofType(all, type),
        /** Each call's `tool.completed` or `tool.refused`, in the order that the calls were made. */
        outcomes: ofType(all, "tool.started").map(({ callId }) =>
          [...ofType(all, "tool.completed"), ...ofType(all, "tool.refused")].find((event) => event.callId === callId),
        ),
      };
    },
  };
}

/** For `skipIf`. A person's machine may lack what a test needs. In CI the test runs anyway, and fails. */
export const lacks = (isThere: unknown) => !isThere && process.env.CI !== "true";
