/** /btw: shows the answer to a side question in an overlay. */

import type { Result } from "../../runtime/method-table.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { clean, statelessComponent, wrapBeside } from "../../ui/terminal/lines.ts";
import { Markdown } from "../../ui/terminal/markdown.ts";
import { inTerminalWords } from "../../ui/terminal/messages.ts";
import { theme } from "../../ui/terminal/theme.ts";

export const mount: Mount = (context) => context.addCommand("btw", askSideQuestion);

type State = Result<"sideQuestions.read">;

async function askSideQuestion({ client, session, showOverlay, attempt, render }: TerminalContext, question: string) {
  if (!question) throw new Error("Put the question after it. For example: /btw why did that test fail?");
  const { runId } = await client.call("sideQuestions.start", { sessionId: session.sessionId, question });
  let state = await client.call("sideQuestions.read", { runId });
  const markdown = new Markdown();
  showOverlay({
    title: "Side question",
    body: statelessComponent((width) => draw(state, markdown, width)),
    onClose: () => attempt(() => client.call("sideQuestions.interrupt", { runId })),
  });
  // Not awaited, so that what the person types next is not held up by the answer.
  attempt(async () => {
    while (state.status === "running") {
      state = await client.call("sideQuestions.read", { runId, revision: state.revision });
      render();
    }
  });
}

function draw({ question, answer, status, terminalCode, terminalReason }: State, markdown: Markdown, width: number) {
  const hasFailed = status !== "running" && status !== "completed";
  const blocks = [
    wrapBeside("", theme.bold(clean(question)), width),
    answer && markdown.lines(clean(answer), width),
    !answer && !hasFailed && [theme.muted(status === "running" ? "Thinking…" : "No answer.")],
    hasFailed &&
      wrapBeside("", theme.red(clean(inTerminalWords(`It stopped (${terminalCode}). ${terminalReason ?? ""}`))), width),
  ];
  return blocks.flatMap((lines) => (lines ? ["", ...lines] : [])).slice(1);
}
