/** Starts a hook, an MCP server or a template's command. Unlike the model's commands it reads stdin, and its stderr is kept apart from stdout. */

import { isFolder } from "../lib/paths.ts";
import type { Boundary } from "../protocol/run-config.ts";
import { WAY_OUT } from "../sandbox/boundary/policy.ts";
import { type Confined, confinementOf, refusingGate, startCommand } from "../sandbox/command.ts";
import { type Process, type Streams, startProcess } from "../sandbox/platform/process.ts";
import { findBash, supervised } from "../sandbox/platform/sandbox.ts";
import { makeTempFolder } from "../sandbox/platform/temp-folder.ts";
import { type ChangeListener, watchFor } from "../sandbox/supervision.ts";
import type { Services } from "./services.ts";
import { warnOfGuardedFile, warnPerson } from "./warn.ts";

export interface Program {
  /** For bash. */
  text: string;
  scope: "read" | "workspace" | "unconfined";
  cwd: string;
  /** On top of what a command inherits. */
  env: Record<string, string>;
  boundary: Boundary;
}

interface Listeners extends Streams {
  onOutput(text: string): void;
  onChange?: ChangeListener;
}

export async function startProgram(
  program: Program,
  services: Services,
  listeners: Listeners,
): Promise<Process & Partial<Confined>> {
  const { scope, cwd, boundary } = program;
  if (!isFolder(cwd)) throw new Error(`Its working folder ${cwd} does not exist.`);
  // Under other names until the sandbox is in place, so that one such as LD_PRELOAD cannot act on the supervisor.
  const env = Object.fromEntries(Object.entries(program.env).map((pair, at) => [`XAGENT_SET_${at}`, pair.join("=")]));
  const exports = Object.keys(env).map((name) => `export "$${name}"; unset ${name}`);
  const text = ["exec <&4 2>&5 4<&- 5>&-", ...exports, program.text].join("\n");

  if (scope === "unconfined") {
    const inherited = Object.entries(services.env).filter(([name]) => !boundary.keyVariables.includes(name));
    const commandLine = supervised(cwd, [findBash(), "--norc", "-c", text]);
    return startProcess(commandLine, { ...Object.fromEntries(inherited), ...env }, listeners.onOutput, listeners);
  }

  const command = { text, scope, cwd, boundary, grants: [] };
  const { refusal } = await confinementOf(command, services);
  if (refusal) throw new Error(refusal.reason.replace(` ${WAY_OUT}`, ""));
  const temp = makeTempFolder();
  const removeTemp = () => temp[Symbol.asyncDispose]();
  try {
    const { ended, ...confined } = await startCommand(command, services, {
      ...listeners,
      temp: temp.path,
      onRepair: (note) => warnOfGuardedFile(services, boundary.root, note),
      hosts: refusingGate((text) => {
        listeners.onErrors(`${text}\n`);
        warnPerson(services, boundary.root, "sandbox_refused", `For a hook, an MCP server or a template: ${text}`);
      }),
      env,
      streams: listeners,
      watch: listeners.onChange && watchFor(boundary, listeners.onChange),
    });
    return { ...confined, ended: ended.finally(removeTemp) };
  } catch (error) {
    await removeTemp();
    throw error;
  }
}
