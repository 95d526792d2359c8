/** `/until`, and the check's state in the status line. */

import { type CheckState, describeCheck, nextCheckState, stateOfCheck, TOUCHED } from "../../ui/check-state.ts";
import { plainLine } from "../../ui/plain.ts";
import { fromNextRun, type Mount, type TerminalContext } from "../../ui/terminal/context.ts";
import { theme } from "../../ui/terminal/theme.ts";

export const mount: Mount = (context) => {
  let state: CheckState | undefined;
  context.addCommand("until", async (_, typed) => {
    await setCheck(context, typed);
    if (typed && !context.session.liveRunId) state = undefined;
  });
  context.addStatusItem(() => statusItem(state, context.session.settings.until));
  context.onEvent((event) => {
    if (!event.parentRunId) state = nextCheckState(state, event);
  });
  context.onSession(() => {
    state = undefined;
    context.attempt(async () => {
      const { sessionId } = context.session;
      const { runs } = await context.client.call("runs.list", { sessionId, limit: 20 });
      const check = runs.find(({ parentRunId }) => !parentRunId)?.check;
      if (!check || state || sessionId !== context.session.sessionId) return;
      state = stateOfCheck(check);
      // Someone who comes back to a run did not see its result, and must judge the tests that it changed.
      const { text, isClean } = describeCheck(check);
      if (!isClean) context.note(text, "warning");
      context.render();
    });
  });
};

function statusItem(state: CheckState | undefined, command: string | null) {
  if (!state) return command ? theme.muted(`until ${plainLine(command, 24)}`) : undefined;
  const { status, touched } = state;
  if (status === "running") return theme.orange("check running");
  if (status === "failed") return theme.red("✗ check failing");
  return touched.length > 0 ? theme.yellow(`✓ check passed, ${TOUCHED}`) : theme.green("✓ check passed");
}

async function setCheck(context: TerminalContext, typed: string) {
  const { session, note } = context;
  if (!typed) {
    const { until } = session.settings;
    return note(
      until ? `The check is: ${until}\n/until off removes it.` : "There is no check. For example: /until npm test",
    );
  }
  // People who know the flag put the command in quotes.
  const command = /^(["'])([^"']*)\1$/.exec(typed)?.[2] ?? typed;
  await session.configure(command === "off" ? { until: "", protect: [] } : { until: command });
  if (command === "off") return note(`There is no check${fromNextRun(context)}.`);
  note(`A run is done only when this passes${fromNextRun(context)}: ${command}`);
}
