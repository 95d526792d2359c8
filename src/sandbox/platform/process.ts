/** Starts a command under its supervisor, and reads the supervisor's reports. shim/supervisor.c is the other side. */
import { closeSync, writeSync } from "node:fs";
import type { Socket } from "node:net";
import type { Env } from "../../lib/home.ts";

/** Where there is no shim, a process that left its group can hold the output open after the shell has gone. */
const STRAGGLER_MS = 1_000;

export interface Process {
  /** The exit code, once every process is gone and all output has been passed on. Rejects if it could not start. */
  ended: Promise<number>;
  /** SIGTERM, and SIGKILL soon after. */
  stop(): void;
}

/** For a command that takes input. It gets these as descriptors 4 and 5. */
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
  onReport?: ReportHandler,
): Process {
  const extra = (isWanted: unknown) => (isWanted ? "socket-fd" : "ignore");
  const supervisor = Bun.spawn(commandLine, {
    cwd: "/",
    env,
    argv0: "supervisor",
    detached: true,
    stdio: ["pipe", "pipe", "pipe", extra(onReport), extra(streams), extra(streams)],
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
    const report = await readReports(supervisor.stderr, onReport, (answer) => writeSync(answers ?? -1, answer));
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

/** `append` is any write that keeps some of the old content. `attributes` are the owner, times and the like. */
type Operation =
  | "create"
  | "mkdir"
  | "symlink"
  | "link"
  | "write"
  | "append"
  | "remove"
  | "rename"
  | "mode"
  | "attributes"
  | "read"
  | "connect"
  | "network"
  /** With the network held to loopback: TCP to the address in `path`, a name lookup, and any other datagram. */
  | "dial"
  | "resolve"
  | "udp"
  /** A connection to the proxy is about to come from the port in `path`. The answer is the proxy's port. */
  | "proxy";

export interface Attempt {
  what: Operation;
  path: string;
  /**
   * The source of a rename or a link, a symlink's text, a mode in octal, or "private" for a new name that only its
   * owner may open.
   */
  other: string;
}

export type Report =
  /** `ask` pauses the call until it is answered. The others come after the call. */
  | ({ verb: "ask" | "refused" | "made" | "skipped" } & Attempt)
  /** A program that a rule names has started, or one was still running when the shell exited. */
  | { verb: "ran" | "left"; what: string }
  /** Root tried to change a file's owner. The call was skipped, but reported as a success. */
  | { verb: "kept" };

export const PROCEED = "";

/**
 * `done`: the agent has made or skipped the change, and the call succeeds. A path is opened in place of the one that
 * was asked for.
 */
export type SupervisorAnswer = typeof PROCEED | "done" | "refuse" | `/${string}` | `${number}`;

type ReportHandler = (report: Report) => SupervisorAnswer | Promise<SupervisorAnswer>;

const FIELDS = 4;

/** Passes on each report, and returns the text after the last. If `onReport` throws, the call is refused. */
async function readReports(
  stream: AsyncIterable<Uint8Array>,
  onReport: ReportHandler | undefined,
  send: (answer: string) => void,
): Promise<string> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const bytes of stream) {
    const fields = (rest + decoder.decode(bytes, { stream: true })).split("\0");
    let at = 0;
    for (; at + FIELDS < fields.length; at += FIELDS) {
      const [verb, what, path, other] = fields.slice(at, at + FIELDS);
      let answer: SupervisorAnswer = "refuse";
      try {
        answer = (await onReport?.({ verb, what, path, other } as Report)) ?? answer;
      } catch {
        // A call that could not be checked or recorded must not proceed.
      }
      try {
        if (verb === "ask") send(`${answer}\0`);
      } catch {
        // The command was killed while it waited.
      }
    }
    rest = fields.slice(at).join("\0");
  }
  return rest;
}
