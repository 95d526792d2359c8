/** `xagent acp`: the Agent Client Protocol on stdio. */
import { MessageTooLargeError, ndJsonStream } from "@agentclientprotocol/sdk";
import { XagentError } from "../../protocol/errors.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { writeOut } from "../../ui/output.ts";
import { buildAgent } from "./agent.ts";

const MAX_MESSAGE_MB = 64;

/** Serves until stdin closes or `stopped` resolves. Then live runs settle as `aborted`. */
export async function serve(harness: Runtime, version: string, stopped: Promise<unknown>) {
  const decoder = new TextDecoder();
  let lastWrite = Promise.resolve();
  const stdout = new WritableStream<Uint8Array>({ write: (line) => (lastWrite = writeOut(decoder.decode(line))) });
  const stream = ndJsonStream(stdout, Bun.stdin.stream(), { maxMessageBytes: MAX_MESSAGE_MB * 1024 * 1024 });
  const connection = buildAgent(harness, version).connect(stream);

  await Promise.race([connection.closed, stopped]);
  await harness.close();
  // After a signal the editor is still there. The SDK queues the last answers, and hands them over one at a time.
  for (let written: Promise<void> | undefined; written !== lastWrite; await new Promise(setImmediate)) {
    written = lastWrite;
    await written;
  }
  if (connection.signal.reason instanceof MessageTooLargeError) {
    const advice = "Open the conversation again, and link to large files instead of attaching them.";
    throw new XagentError("invalid_message", `The editor sent a message of over ${MAX_MESSAGE_MB} MB. ${advice}`);
  }
}
