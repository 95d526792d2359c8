/** What the shim's supervisor says while a command runs. shim/supervisor.c is the other side. */

/** `append` is any write that keeps some of the old content. `attributes` are the owner, times and the like. */
export type Operation =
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
  /** The source of a rename or a link, a symlink's text, a mode in octal, or "private" for a new name that only its owner may open. */
  other: string;
}

export type Report =
  /** `ask` holds the call until it is answered. The others come after the fact. */
  | ({ verb: "ask" | "refused" | "made" | "skipped" } & Attempt)
  /** A program that a rule names has started, or one was still running when the shell exited. */
  | { verb: "ran" | "left"; what: string }
  /** Root gave a file away, and was let think that it worked. */
  | { verb: "kept" };

export const GO_ON = "";

/** `done`: the call has had its effect, or is to seem so. A path is opened in place of the one that was asked for. */
export type Answer = typeof GO_ON | "done" | "refuse" | `/${string}` | `${number}`;

export type Hearer = (report: Report) => Answer | Promise<Answer>;

const FIELDS = 4;

/** Hands over each report in turn, and gives the text that follows the last. If `hear` throws, the call is refused. */
export async function hearReports(
  stream: AsyncIterable<Uint8Array>,
  hear: Hearer | undefined,
  send: (answer: string) => void,
): Promise<string> {
  const decoder = new TextDecoder();
  let rest = "";
  for await (const bytes of stream) {
    const fields = (rest + decoder.decode(bytes, { stream: true })).split("\0");
    let at = 0;
    for (; at + FIELDS < fields.length; at += FIELDS) {
      const [verb, what, path, other] = fields.slice(at, at + FIELDS);
      let answer: Answer = "refuse";
      try {
        answer = (await hear?.({ verb, what, path, other } as Report)) ?? answer;
      } catch {
        // Nothing that could not be judged or kept may go ahead.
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
