/** /doctor: the checks as a page. */

import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { inTerminalWords } from "../../ui/terminal/messages.ts";
import type { Page } from "../../ui/terminal/page.ts";
import { MARKS } from "../../ui/terminal/page-words.ts";

export const mount: Mount = (context) => {
  context.addTab("doctor", doctorPage);
};

const STATUS_MARKS = { ok: MARKS.good, warning: MARKS.warning, failed: MARKS.bad, skipped: MARKS.idle };

const doctorPage = ({ client, session }: TerminalContext): Page => ({
  title: "Doctor",
  async load() {
    const { settings } = await client.call("sessions.get", { sessionId: session.sessionId, limit: 1 });
    const { model, account } = settings;
    const { ok, checks } = await client.call("doctor.run", { model, account });
    const worst = checks.find(({ status }) => status === (ok ? "warning" : "failed"));
    const verdict = !ok ? "A check failed." : worst ? "It works, with warnings." : "Everything works.";
    return {
      summary: [{ text: verdict, tone: worst ? STATUS_MARKS[worst.status].tone : "success" }],
      start: worst?.name,
      rows: checks.map(({ name, status, summary, details = [] }) => ({
        id: name,
        mark: STATUS_MARKS[status],
        label: name,
        about: inTerminalWords(summary),
        keywords: status,
        detail: () => [
          inTerminalWords(summary),
          ...details.map((text) => ({ lead: "· ", text: inTerminalWords(text) })),
        ],
      })),
    };
  },
});
