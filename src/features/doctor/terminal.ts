/** /doctor, the checks as a page, and the welcome's lines on what was loaded. */
import { counted } from "../../lib/text.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { inTerminalWords } from "../../ui/terminal/messages.ts";
import type { Page } from "../../ui/terminal/page.ts";
import { MARKS } from "../../ui/terminal/page-words.ts";
import { theme } from "../../ui/terminal/theme.ts";
import { countProblems, describeLoaded, describeWaiting } from "./wording.ts";

export const mount: Mount = (context) => {
  context.addTab("doctor", doctorPage);
  addToWelcome(context);
};

function addToWelcome(context: TerminalContext) {
  let hasWelcome = false;
  let latest = 0;
  async function update() {
    const turn = ++latest;
    // A prompt from the command line goes first, and then there is no welcome to add to.
    await Bun.sleep(100);
    if (!hasWelcome || context.session.liveRunId) return;
    // Whatever breaks this breaks a run too, and is reported there.
    const lines = await welcomeLines(context).catch(() => []);
    if (turn !== latest) return;
    context.welcomeLines = lines;
    context.render();
  }
  context.onSession(() => {
    hasWelcome = true;
    context.welcomeLines = [];
    void update();
  });
  // A page can trust a hook or mend a file.
  context.onPageClose(() => hasWelcome && void update());
  context.onEvent(({ type }) => {
    if (type === "run.started") hasWelcome = false;
  });
}

async function welcomeLines({ client, session: { workingDirectory: cwd } }: TerminalContext): Promise<string[]> {
  const { files } = await client.call("doctor.files", { cwd });
  if (files.length === 0) return [];
  const { items } = await client.call("trust.list", { cwd });
  const [loaded, problems, waiting] = [describeLoaded(files), countProblems(files), describeWaiting(items)];
  return [
    ...(loaded ? [theme.muted(`Loaded ${loaded}`)] : []),
    ...(waiting ? [theme.yellow(`Off until trusted: ${waiting}. See /trust`)] : []),
    ...(problems > 0 ? [theme.yellow(`${counted(problems, "problem")} in your files: see /doctor`)] : []),
  ];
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
