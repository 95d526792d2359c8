import { closeSync, writeSync } from "node:fs";
import type { Socket } from "node:net";
import type { Env } from "../lib/home.ts";
import { type Hearer, hearReports } from "./reports.ts";

/** Where there is no shim, a process that left its group can hold the output open after the shell has gone. */
const STRAGGLER_MS = 1_000;

export interface Process {
  /** The exit code, once every process is gone and all output has been passed on. Rejects if it could not start. */
  ended: Promise<number>;
  /** SIGTERM, and SIGKILL soon after. */
  stop(): void;
}

/** For a command that is spoken to. It finds these on descriptors 4 and 5. */
export interface Streams {
  onInput(input: Socket): void;
  onErrors(text: string): void;
}

/**
 * Starts a command under its supervisor. The supervisor's stdin is a lifeline, which the kernel closes however this
 * process ends; its stdout is the command's output; and its stderr ends in "exit N", or why there was no command.
 */
export function startProcess(
  commandLine: string[],
  env: Env,
  onOutput: (text: string) => void,
  streams?: Streams,
  hear?: Hearer,
): Process {
  const extra = (isWanted: unknown) => (isWanted ? "socket-fd" : "ignore");
  const supervisor = Bun.spawn(commandLine, {
    cwd: "/",
    env,
    argv0: "supervisor",
    detached: true,
    stdio: ["pipe", "pipe", "pipe", extra(hear), extra(streams), extra(streams)],
  });
  const sockets = streams && openStreams(supervisor.stdio, streams);
  const stop = () => void supervisor.stdin.end();

  const output = supervisor.stdout.getReader();

  async function passOutput() {
    const decoder = new TextDecoder();
    for (let read = await output.read(); !read.done; read = await output.read()) {
      onOutput(decoder.decode(read.value, { stream: true }));
    }
    onOutput(decoder.decode());
  }

  async function waitForEnd() {
    const passing = passOutput();
    const answers = supervisor.stdio[3];
    const report = await hearReports(supervisor.stderr, hear, (answer) => writeSync(answers ?? -1, answer));
    if (answers) closeSync(answers);
    const straggler = setTimeout(() => {
      void output.cancel();
      sockets?.close();
    }, STRAGGLER_MS);
    await Promise.all([passing, sockets?.drained]);
    clearTimeout(straggler);
    sockets?.close();
    stop();
    const code = /exit (\d+)\n$/.exec(report)?.[1];
    if (code === undefined) throw new Error(report.split("\n", 1)[0] || "the command's supervisor was killed");
    return Number(code);
  }

  return { ended: waitForEnd(), stop };
}

function openStreams(descriptors: (number | null)[], { onInput, onErrors }: Streams) {
  // Loading it would slow every run's first command.
  const net: typeof import("node:net") = require("node:net");
  // Bun's `connect` takes a descriptor, though Node's types do not say so. A command may well exit without reading.
  const open = (at: number) => net.connect({ fd: descriptors[at] } as never).on("error", () => {});
  const [input, errors] = [open(4), open(5).setEncoding("utf8").on("data", onErrors)];
  onInput(input);
  return {
    drained: new Promise((resolve) => errors.on("close", resolve)),
    close() {
      input.destroy();
      errors.destroy();
    },
  };
}
