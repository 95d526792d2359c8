/** Runs a task's own commands. A suite may come with a repository, so they are sandboxed like the model's. */
import { mkdtempSync } from "node:fs";
import { shellWords, tail } from "../../../lib/text.ts";
import { XagentError } from "../../../protocol/errors.ts";
import { keyVariables } from "../../../providers/keys.ts";
import type { Services } from "../../../runtime/services.ts";
import { createBoundary } from "../../../sandbox/boundary/boundary.ts";
import { type Command, startCommand } from "../../../sandbox/command.ts";
import { findSandbox } from "../../../sandbox/platform/find.ts";
import { type Bench, trialsFolder } from "./lab.ts";

interface Script {
  text: string;
  variables?: Record<string, string>;
  network: boolean;
  seconds: number;
  /** For a script whose output a model will read: what is hidden from a probe. */
  hide?: string[];
  /** How much of the end of the output to keep. */
  keepChars?: number;
}

/** Asked before any run is paid for. */
export async function assertSandbox({ env }: Services) {
  const { level, reason } = await findSandbox(env);
  if (level !== "none") return;
  throw new XagentError("invalid_config", `Trials run only in the sandbox, and there is none: ${reason}.`);
}

export async function runScript({ services, signal, folder, workspace }: Bench, script: Script) {
  const { variables = {}, keepChars = 2_000, hide } = script;
  const config = services.userConfig();
  const drawn = createBoundary(workspace, services.home, config, keyVariables(config));
  const network = drawn.network && script.network;
  // It writes only at its bench, even if the .git there is gone, but may read the suite wherever that is.
  const own = { root: workspace, git: drawn.root === workspace ? drawn.git : null };
  const enclosure = { all: hide ? trialsFolder(services.home) : folder, own: folder };
  const boundary = { ...drawn, ...own, secrets: [...drawn.secrets, ...(hide ?? [])], writable: [], network, enclosure };
  const exports = Object.entries(variables).map(([name, value]) => `export ${name}=${shellWords([value])}`);
  const text = [...exports, script.text].join("\n");
  const command: Command = { text, scope: "workspace", grants: [], cwd: workspace, boundary };

  let output = "";
  const { ended, stop } = await startCommand(command, services, {
    temp: mkdtempSync(`${folder}/`),
    onRepair() {},
    onOutput(more) {
      output = tail(output + more, keepChars);
    },
  });
  const deadline = AbortSignal.any([signal, AbortSignal.timeout(script.seconds * 1000)]);
  if (deadline.aborted) stop();
  deadline.addEventListener("abort", stop);
  const exitCode = await ended.finally(() => deadline.removeEventListener("abort", stop));
  signal.throwIfAborted();
  if (deadline.aborted) output += `\nStopped after ${script.seconds} s.`;
  return { succeeded: exitCode === 0 && !deadline.aborted, output: services.redactor.redact(output.trim()) };
}
