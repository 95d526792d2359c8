/** `xagent rpc`: serves the protocol, prints its schema, or calls one method. */

import { Option } from "commander";
import { messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { RunEvent } from "../../protocol/events.ts";
import { StartedRun } from "../../protocol/records.ts";
import { loadMethods } from "../../runtime/method-table.ts";
import { exitCodeOfRun } from "../../ui/cli/follow-run.ts";
import { readStdin } from "../../ui/cli/input.ts";
import {
  ACCOUNT_STATE,
  type AddSubcommand,
  type Cli,
  EXIT,
  exitCodeOf,
  usageError,
  whenStopped,
} from "../../ui/cli/subcommand.ts";
import { jsonLine, writeJson, writeOut } from "../../ui/output.ts";
import { FEATURES } from "../features.ts";
import { listHelp, methodHelp } from "../rpc/help.ts";
import { errorObject } from "../rpc/messages.ts";
import { describeProtocol } from "../rpc/openrpc.ts";
import { serve } from "../rpc/serve.ts";

type Flags = { help?: boolean; accountState?: string; detached?: boolean };

export const add: AddSubcommand = (program, cli) => {
  program
    .command("rpc")
    .description("Serve the JSON-RPC protocol on stdio, print its schema, or call one method.")
    .argument("[group]")
    .argument("[verb]")
    .argument("[json]")
    .option(...ACCOUNT_STATE)
    .addOption(new Option("--detached", "for `sessions.detach`: the caller does not wait").hideHelp())
    .configureOutput({ outputError: (text, write) => write(jsonLine(errorObject(usageError(text.trim())))) })
    .showHelpAfterError(false)
    .helpOption(false)
    .option("-h, --help")
    .action(async (group: string | undefined, verb: string | undefined, json: string | undefined, flags: Flags) => {
      try {
        if (flags.help || group === undefined) return await printHelp(group, verb);
        if (group === "schema") {
          return await writeOut(`${JSON.stringify(await describeProtocol(program.version() ?? ""), null, 2)}\n`);
        }
        if (group !== "serve") return await callOne(cli, flags, await methodName(group, verb), await readParams(json));
        await serve(cli.runtime(flags), whenStopped(cli));
      } catch (error) {
        process.stderr.write(jsonLine(errorObject(error)));
        cli.exitCode ||= exitCodeOf(error);
      }
    });
};

const namesIn = async (group?: string) => [...(await loadMethods(FEATURES, group)).keys()];

/** A group of one method needs no verb. */
async function methodName(group: string, verb: string | undefined): Promise<string> {
  const names = await namesIn(group.split(".")[0]);
  const isOnlyMethod = verb === undefined && names.length === 1 && !group.includes(".");
  const name = isOnlyMethod ? names[0] : [group, verb].filter(Boolean).join(".");
  if (name && names.includes(name)) return name;
  const choices =
    names.length > 0 ? names.map((name) => name.split(".")[1]) : (await namesIn()).map((name) => name.split(".")[0]);
  const advice = `Choose from: ${[...new Set(choices)].join(", ")}.`;
  throw new XagentError("method_not_found", `There is no method ${name}. ${advice}`);
}

async function printHelp(group: string | undefined, verb: string | undefined) {
  if (group === undefined || ["serve", "schema"].includes(group)) return writeOut(await listHelp(undefined));
  const isGroup = !verb && (await namesIn(group)).length > 1;
  await writeOut(await (isGroup ? listHelp(group) : methodHelp(await methodName(group, verb))));
}

async function readParams(json = "{}"): Promise<unknown> {
  const text = json === "-" ? new TextDecoder().decode(await readStdin()) : json;
  try {
    return JSON.parse(text);
  } catch (error) {
    const advice = "Give the parameters as one JSON object, in single quotes.";
    throw new XagentError("parse_error", `${messageOf(error)}. ${advice}`);
  }
}

/** The result is printed at once, so that another process can act on a run while this one stays to drive it. */
async function callOne(cli: Cli, flags: Flags, name: string, params: unknown) {
  const runtime = cli.runtime(flags);
  const stopped = whenStopped(cli);
  const watches = name === "sessions.watch";
  /** The run that the call started, or the last slice of it. */
  let runId: string | undefined;
  const noteRun = (event: RunEvent) => {
    if (event.type === "run.started" && !event.parentRunId) runId = event.runId;
  };
  const client = runtime.connect({ onEvent: watches ? writeJson : noteRun });
  async function lastSlice() {
    // Each wait hands over the events so far, which may name the next slice.
    for (let waited: string | undefined; runId && runId !== waited; ) {
      waited = runId;
      await client.call("runs.wait", { runId });
    }
    return runId;
  }
  const work = async () => {
    // Nothing is live yet, so this only tells the run, from its start, that it is detached.
    if (flags.detached) await runtime.detach();
    const result = await client.callByName(name, params);
    await writeJson(result);
    if (watches) return stopped;
    await runtime.idle();
    const waitedFor = name === "runs.wait" ? StartedRun.parse(result).runId : await lastSlice();
    const exitCode = waitedFor ? await exitCodeOfRun(client, waitedFor) : EXIT.completed;
    // A signal stays the cause.
    cli.exitCode ||= exitCode;
  };
  await Promise.race([work(), stopped]);
}
