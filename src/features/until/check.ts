import type { StopVerdict } from "../../agent/agent.ts";
import { tail } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import { startProgram } from "../../runtime/program.ts";

export function stopGate(run: Run) {
  const { until: command = "", workingDirectory: cwd, sandbox: boundary } = run.config;
  let failures = 0;
  return async (): Promise<StopVerdict | undefined> => {
    let output = "";
    const onOutput = (text: string) => {
      output = tail(output + text, 4_000);
    };
    run.emit({ type: "check.started", command });
    const program = { text: command, scope: "workspace", cwd, env: {}, boundary } as const;
    const started = await startProgram(program, run.services, {
      onOutput,
      onErrors: onOutput,
      onInput: (input) => input.end(),
    });
    run.signal.addEventListener("abort", started.stop);
    const exitCode = await started.ended;
    run.emit({ type: "check.completed", command, passed: exitCode === 0, exitCode, touched: [], output });
    if (exitCode === 0) return undefined;
    if (++failures === 3) return { end: { code: "unfinished", reason: `The check still fails: ${command}` } };
    return { remind: `The check failed with exit code ${exitCode}: ${command}\n${output}` };
  };
}
