/** `xagent run`: one unattended request. */

import { isUtf8 } from "node:buffer";
import { resolve } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import type { Attachment } from "../../protocol/content.ts";
import type { Notice } from "../../protocol/events.ts";
import { JsonObject } from "../../protocol/run-config.ts";
import type { Client } from "../../runtime/client.ts";
import { addLimitFlags, collect, type LimitFlags, limitsOf } from "../../ui/cli/flags.ts";
import { followRun } from "../../ui/cli/follow-run.ts";
import { readStdin, stdinIsPiped } from "../../ui/cli/input.ts";
import { type AddSubcommand, subcommand, usageError } from "../../ui/cli/subcommand.ts";
import { print, printNote } from "../../ui/output.ts";
import { addSessionFlags, chooseSession, runOptionsOf, type SessionFlags } from "./session-flags.ts";

interface Flags extends SessionFlags, LimitFlags {
  json?: boolean;
  detach?: boolean;
  attended?: boolean;
  attach?: string[];
  outputSchema?: string;
}

/** Some parents leave stdin open and never write to it. */
const FIRST_BYTE_MS = 3_000;

const STDIN_LEFT_OUT: Notice = {
  level: "warning",
  code: "stdin_left_out",
  text: "Nothing came on stdin in 3 s, so it was left out. Pass --attach - to wait for it.",
};

/** The command that feeds the pipe may have failed, and the shell does not say so. */
const STDIN_EMPTY: Notice = { ...STDIN_LEFT_OUT, text: "stdin was empty, so --attach - attached nothing." };

export const add: AddSubcommand = (program, cli) => {
  const command = subcommand(
    program,
    "run",
    "Do one request, with nobody to ask. The answer goes to stdout, and progress to stderr.",
    '--auto "make the failing test pass"',
  )
    .argument(
      "[prompt...]",
      "This is your request. With `-` or no request, it is read from stdin. Otherwise piped data is attached, unless the pipe stays silent for 3 seconds.",
    )
    .option("--json", "Print each event as a line of JSON, and end with one result line.")
    .option(
      "--detach",
      "Print the run's id and return at once. The run goes on in the background. With --json, it prints one line with `runId` and `sessionId`.",
    )
    .option("--attended", "With --detach, let approvals and questions wait until you answer them.")
    .option(
      "--attach <file>",
      "Attach a text file or an image. `-` attaches all of stdin, however long that takes. You can repeat it.",
      collect,
    )
    .option(
      "--output-schema <file>",
      "Make the answer fit the JSON Schema in this file, and print it as JSON. The model gets one chance to correct it. Drafts 4, 7, 2019-09 and 2020-12 work, with local `$ref` only.",
    );

  addLimitFlags(addSessionFlags(command)).action(async (words: string[], flags: Flags) => {
    if (flags.detach) return detach(cli.client(flags), words, flags);
    if (flags.attended) throw usageError("--attended needs --detach. To answer from here, leave out `run`.");
    cli.exitCode = await followRun(cli.runtime(flags), !!flags.json, async (client) =>
      client.call("sessions.run", await paramsOf(client, words, flags)),
    );
  });
};

async function paramsOf(client: Client, words: string[], flags: Flags) {
  const request = await readRequest(words.join(" "), flags.attach ?? []);
  const chosen = await chooseSession(client, flags);
  return {
    ...request,
    ...chosen,
    notices: [...(request.notices ?? []), ...(chosen.notices ?? [])],
    ...runOptionsOf(flags),
    attended: flags.attended,
    limits: limitsOf(flags),
    outputSchema: flags.outputSchema === undefined ? undefined : await readSchema(flags.outputSchema),
  };
}

async function detach(client: Client, words: string[], flags: Flags) {
  const started = await client.call("sessions.detach", await paramsOf(client, words, flags));
  const { runId } = started;
  await print(flags, started, () => `${runId}\n`);
  // What was said of the request must not wait until somebody attaches.
  const { events } = await client.call("runs.events", { runId, limit: 20 });
  for (const event of events) if (event.type === "notice") printNote(event.text);
  if (!flags.json) printNote(`To open it: xagent attach ${runId}`);
}

async function readRequest(argument: string, files: string[]) {
  const attachments: Attachment[] = files.filter((file) => file !== "-").map((file) => ({ path: resolve(file) }));
  const attachesStdin = files.includes("-");

  if (argument === "" || argument === "-") {
    if (attachesStdin)
      throw usageError("stdin cannot be both the prompt and an attachment. Give the prompt as an argument.");
    const bytes = ((argument === "-" || stdinIsPiped()) && (await readStdin())) || Buffer.alloc(0);
    const prompt = new TextDecoder().decode(bytes);
    if (!prompt.trim()) throw usageError('There is no prompt. Give one, as in: xagent run "explain this project"');
    if (prompt.includes("\0") || !isUtf8(bytes))
      throw usageError("The prompt on stdin is not UTF-8 text. Convert it, or pass it with --attach -.");
    return { prompt, attachments };
  }

  if (attachesStdin || stdinIsPiped()) {
    const piped = await readStdin(attachesStdin ? undefined : FIRST_BYTE_MS);
    if (!piped) return { prompt: argument, attachments, notices: [STDIN_LEFT_OUT] };
    if (piped.length > 0) attachments.push({ name: "stdin", data: piped.toBase64() });
    else if (attachesStdin) return { prompt: argument, attachments, notices: [STDIN_EMPTY] };
  }
  return { prompt: argument, attachments };
}

async function readSchema(path: string): Promise<JsonObject> {
  try {
    const schema = JsonObject.safeParse(Bun.JSONC.parse(await Bun.file(path).slice(0, 1_000_000).text())).data;
    if (!schema) throw new Error("it is not an object");
    return schema;
  } catch (error) {
    throw usageError(`--output-schema ${path} must be a JSON Schema of under 1 MB, in UTF-8: ${messageOf(error)}`);
  }
}
