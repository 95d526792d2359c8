/** Runs `apiKeyCommand`. The key that it prints is kept in this process's memory, and nowhere else. */
import * as z from "zod";
import { killGroup } from "../lib/kill-group.ts";
import { readAtMost } from "../lib/network.ts";
import { isPlainWord } from "../lib/redaction/patterns.ts";
import { XagentError } from "../protocol/errors.ts";
import type { ProviderContext } from "./config.ts";
import { bareKey, usableKey } from "./keys.ts";

const TIMEOUT_SECONDS = 30;
const MAX_OUTPUT_BYTES = 64_000;
const MAX_QUOTED_CHARS = 400;
/** For a key that does not say when it expires. The clouds' tokens last an hour, and one that ends sooner is refused. */
const ASSUMED_LIFETIME_MS = 30 * 60_000;
/** So that a token does not expire on its way to the service. */
const MARGIN_MS = 60_000;

interface KeyCommand {
  text: string;
  /** Where config.json has it. Errors name this, since the command itself may hold a secret. */
  setting: string;
  timeoutSeconds?: number;
}

type Context = Pick<ProviderContext, "env" | "redactor" | "trustedPath">;

/** By command. Requests that are made together wait for one run of it. */
const printedKeys = new Map<string, Promise<{ key: string; expiresAt: number }>>();

/** The last key that the command printed, unless that has expired or is the `refused` one. */
export async function keyFromCommand(command: KeyCommand, context: Context, refused?: string): Promise<string> {
  const last = printedKeys.get(command.text);
  const printed = await last?.catch(() => undefined);
  const isValid = printed && printed.key !== refused && printed.expiresAt > Date.now();
  const latest = printedKeys.get(command.text);
  const next = latest && (isValid || latest !== last) ? latest : printKey(command, context);
  printedKeys.set(command.text, next);
  const { key } = await next;
  if (!isPlainWord(key)) context.redactor.learn([key]);
  return key;
}

async function printKey(command: KeyCommand, context: Context) {
  const { setting, timeoutSeconds = TIMEOUT_SECONDS } = command;
  // It runs outside the sandbox, so neither its folder nor its PATH may lead into a workspace.
  const child = Bun.spawn(["/bin/sh", "-c", command.text], {
    cwd: "/",
    env: { ...context.env, PATH: context.trustedPath() },
    stdio: ["ignore", "pipe", "pipe"],
    // It then has no terminal to draw on, and can be stopped together with what it started.
    detached: true,
  });
  const stop = () => killGroup(child.pid);
  process.on("exit", stop);
  const [stdout, stderr] = [child.stdout, child.stderr].map((stream) => readText(stream));
  const timeout = Promise.withResolvers<undefined>();
  const timer = setTimeout(timeout.resolve, timeoutSeconds * 1000);
  try {
    const fail = (problem: string) =>
      new XagentError(
        "invalid_config",
        `${setting} ${problem} Run it yourself, and check that it prints only the key.`,
      );
    const ended = await Promise.race([Promise.all([stdout, child.exited]), timeout.promise]);
    if (!ended) {
      stop();
      throw fail(`did not end in ${timeoutSeconds} seconds. It cannot ask for input.`);
    }
    const [output, status] = ended;
    if (output === undefined) throw fail(`printed more than ${MAX_OUTPUT_BYTES} bytes.`);
    if (status !== 0) {
      stop();
      const errors = (await Promise.race([stderr, timeout.promise])) ?? "";
      context.redactor.learn([bareKey(output)]);
      const said = context.redactor.redact(errors).replace(/\s+/g, " ").trim().slice(-MAX_QUOTED_CHARS);
      throw fail(`exited with ${status}${said && ` (${said})`}.`);
    }
    if (!output.trim()) throw fail("printed nothing.");
    const key = usableKey(output, `The output of ${setting}`);
    return { key, expiresAt: (expiryOf(key) ?? Date.now() + ASSUMED_LIFETIME_MS) - MARGIN_MS };
  } finally {
    clearTimeout(timer);
    process.off("exit", stop);
  }
}

async function readText(stream: ReadableStream<Uint8Array>) {
  const bytes = await readAtMost(stream, MAX_OUTPUT_BYTES);
  return bytes && new Blob([bytes]).text();
}

/** A JSON Web Token, such as Microsoft Entra's, says when it expires. */
function expiryOf(key: string): number | undefined {
  try {
    const claims = JSON.parse(Buffer.from(key.split(".")[1] ?? "", "base64url").toString());
    return z.object({ exp: z.number() }).parse(claims).exp * 1000;
  } catch {
    return undefined;
  }
}
