import type { Result } from "../../../runtime/method-table.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import type { Page, Row, RowAction, ViewerControls } from "../../../ui/terminal/page.ts";
import { facts, figure, MARKS } from "../../../ui/terminal/page-words.ts";

type Model = Result<"models.list">["models"][number];

/** A run's terms are fixed, so a change of settings cannot reach the live one. */
export const fromNextRun = ({ session }: TerminalContext) => (session.liveRunId ? ", from the next run on" : "");

export async function useModel(context: TerminalContext, model: string) {
  await context.session.configure({ model });
  context.note(`The model is ${context.session.settings.model}${fromNextRun(context)}.`);
}

/** Those of one `provider`, or whose names have the `sought` text, or all. The first ever chosen becomes the default. */
export const modelsPage = (
  context: TerminalContext,
  { provider, sought = "" }: { provider?: string; sought?: string },
): Page => ({
  title: "Model",
  async load() {
    const { models, defaultModel, problems } = await context.client.call("models.list", { provider });
    return {
      summary: problems.map((text) => ({ text, tone: "warning" })),
      start: context.session.settings.model ?? undefined,
      empty: `No ${sought && "such "}model is listed. /model <provider/id> takes any that the provider has.`,
      rows: models
        .filter(({ model }) => model.toLowerCase().includes(sought.toLowerCase()))
        .toSorted((a, b) => Number(b.ready) - Number(a.ready))
        .map((model) => modelRow(context, model, defaultModel)),
    };
  },
});

function modelRow(context: TerminalContext, record: Model, defaultModel: string | null): Row {
  const { model, ready, contextWindow, price } = record;
  async function choose(viewer: ViewerControls, asDefault: boolean) {
    await useModel(context, model);
    viewer.close();
    if (!asDefault) return;
    const { note } = await context.client.call("models.setDefault", { model });
    context.note(note ?? "New sessions will start with it too.", note ? "warning" : "info");
  }
  const actions: RowAction[] = [
    { key: "enter", label: "use", run: (viewer) => choose(viewer, defaultModel === null) },
    { key: "ctrl+s", label: "use and make default", run: (viewer) => choose(viewer, true) },
  ];
  return {
    id: model,
    group: ready ? "Ready" : "After /login",
    mark: model === context.session.settings.model ? MARKS.current : undefined,
    label: model,
    note: model === defaultModel ? "default" : undefined,
    actions,
    detail: () =>
      facts({
        Window: contextWindow ? `${figure(contextWindow)} tokens` : "asked of the server",
        Price: price ? `$${price.input} in, $${price.output} out, per million tokens` : "unknown",
        Efforts: record.efforts?.join(", "),
        Fast: record.fastModeSupported ? "can be switched on with /fast" : "no",
      }),
  };
}
