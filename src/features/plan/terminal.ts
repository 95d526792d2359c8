/** /plan. */
import { fromNextRun, type Mount, type TerminalContext } from "../../ui/terminal/context.ts";

export const mount: Mount = (context) => context.addCommand("plan", switchPlanMode);

async function switchPlanMode(context: TerminalContext, request: string) {
  const { session, note } = context;
  // It would only steer the live run, which could then carry it out.
  if (request && session.liveRunId)
    throw new Error("A run is live. Let it end, or press Esc, before asking for a plan.");
  const isLeaving = session.mode === "plan" && !request;
  await session.setMode(isLeaving ? session.settings.permission : "plan");
  if (request) return session.send(request);
  note(`Plan mode is ${isLeaving ? "off" : "on"}${fromNextRun(context)}.`);
}
