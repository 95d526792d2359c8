/** /doctor, the checks as a page, and the welcome's line on what was loaded. */
import { counted } from "../../lib/text.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { inTerminalWords } from "../../ui/terminal/messages.ts";
import type { Page } from "../../ui/terminal/page.ts";
import { MARKS } from "../../ui/terminal/page-words.ts";
import { theme } from "../../ui/terminal/theme.ts";
import { countProblems, describeLoaded } from "./wording.ts";

export const mount: Mount = (context) => {
  context.addTab("doctor", doctorPage);
  // Whatever breaks this breaks a run too, and is reported there.
  context.onSession(() => void sayWhatWasLoaded(context).catch(() => {}));
};

async function sayWhatWasLoaded(context: TerminalContext) {
  const { client, session } = context;
  context.welcomeLines = [];
  // A prompt from the command line goes first, and then there is no welcome to add to.
  await Bun.sleep(100);
  if (context.session.liveRunId) return;
  const { files } = await client.call("doctor.files", { cwd: session.workingDirectory });
  if (files.length === 0 || session !== context.session) return;
  const [loaded, problems] = [describeLoaded(files), countProblems(files)];
  context.welcomeLines = [
    ...(loaded ? [theme.muted(`Loaded ${loaded}`)] : []),
    ...(problems > 0 ? [theme.yellow(`${counted(problems, "problem")} in your files: see /doctor`)] : []),
  ];
  context.render();
}

const STATUS_MARKS = { ok: MARKS.good, warning: MARKS.warning, failed: MARKS.bad, skipped: MARKS.idle };

const doctorPage = ({ client, session }: TerminalContext): Page => ({
  title: "Doctor",
  async load() {
    const { settings } = await client.call("sessions.get", { sessionId: session.sessionId, limit: 1 });
    const { model, account } = settings;
    const { ok, checks } = await client.call("doctor.run", { model, account, cwd: session.workingDirectory });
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
