import { proveSandbox } from "../../sandbox/prove.ts";
import type { Check } from "./check.ts";

export const checkSandbox: Check = async (services) => {
  const proof = await proveSandbox(services);
  const { level, mechanism, probes, open, reason } = proof;
  const details = [
    ...(reason ? [reason] : []),
    ...probes.map(({ name, held }) => `${held ? "Proved" : "NOT SO"}: ${name}`),
    ...open.map((gap) => `Left open: ${gap}`),
  ];
  if (level === "none") {
    const summary = "There is no sandbox here, so a command runs only on a person's yes or with Full Permission.";
    return { status: "failed", summary, details, proof };
  }
  const status = !probes.every(({ held }) => held) ? "failed" : level === "full" ? "ok" : "warning";
  return { status, summary: `Level ${level}, by ${mechanism}.`, details, proof };
};
