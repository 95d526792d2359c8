/** /model, /effort and /fast. */

import { Effort } from "../../protocol/run-config.ts";
import type { Result } from "../../runtime/method-table.ts";
import { fromNextRun, type Mount, type TerminalContext } from "../../ui/terminal/context.ts";
import { inTerminalWords } from "../../ui/terminal/messages.ts";
import type { Page, Row, RowAction, ViewerControls } from "../../ui/terminal/page.ts";
import { facts, figure, MARKS } from "../../ui/terminal/page-words.ts";

export const mount: Mount = (context) => {
  context.addCommand("model", chooseModel);
  context.addCommand("effort", chooseEffort);
  context.addCommand("fast", switchFastMode);
};

type ListedModel = Result<"models.list">["models"][number];

/** A name that does not stand for exactly one model opens the list, filtered by it. */
async function chooseModel(context: TerminalContext, name: string) {
  if (name.includes("/")) return useModel(context, name);
  const showList = () => context.showPage(modelsPage(context, { sought: name }));
  return name ? useModel(context, name).catch(showList) : showList();
}

async function useModel(context: TerminalContext, model: string) {
  await context.session.configure({ model });
  context.note(`The model is ${context.session.settings.model}${fromNextRun(context)}.`);
}

type OnChosen = (model: string) => unknown;

/** Those of one `provider`, or whose names have the `sought` text, or all. The first ever chosen becomes the default. */
export const modelsPage = (
  context: TerminalContext,
  { provider, sought = "", onChosen }: { provider?: string; sought?: string; onChosen?: OnChosen },
): Page => ({
  title: "Model",
  async load() {
    const { models, defaultModel, problems } = await context.client.call("models.list", { provider });
    return {
      summary: problems.map((text) => ({ text: inTerminalWords(text), tone: "warning" })),
      start: context.session.settings.model ?? undefined,
      empty: `No ${sought && "such "}model is listed. /model <provider/id> takes any that the provider has.`,
      rows: models
        .filter(({ model }) => model.toLowerCase().includes(sought.toLowerCase()))
        .toSorted((a, b) => Number(b.ready) - Number(a.ready))
        .map((model) => modelRow(context, model, defaultModel, onChosen)),
    };
  },
});

function modelRow(
  context: TerminalContext,
  record: ListedModel,
  defaultModel: string | null,
  onChosen?: OnChosen,
): Row {
  const { model, ready, contextWindow, price } = record;
  async function choose(viewer: ViewerControls, asDefault: boolean) {
    await useModel(context, model);
    viewer.close();
    onChosen?.(model);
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

async function chooseEffort(context: TerminalContext, typed: string) {
  if (!typed) return context.showPage(effortsPage(context));
  const levels = await levelsOf(context);
  const level = levels.find((level) => level === typed.toLowerCase());
  if (!level) throw new Error(levels.length > 0 ? `/effort takes one of: ${levels.join(", ")}.` : NO_LEVELS);
  return useEffort(context, level);
}

const NO_LEVELS = "This model takes no effort setting.";

/** A model that the catalogue lacks may take any. */
async function levelsOf({ client, session }: TerminalContext): Promise<Effort[]> {
  const { model } = session.settings;
  const { models } = await client.call("models.list", { provider: model?.split("/", 1)[0] });
  return models.find((record) => record.model === model)?.efforts ?? Effort.options;
}

async function useEffort(context: TerminalContext, effort: Effort) {
  await context.session.configure({ effort });
  context.note(`The effort is ${effort}${fromNextRun(context)}.`);
}

const effortsPage = (context: TerminalContext): Page => ({
  title: "Effort",
  async load() {
    const { effort } = context.session.settings;
    const choose = (viewer: ViewerControls, level: Effort) => useEffort(context, level).then(viewer.close);
    return {
      summary: [{ text: "More effort thinks for longer, and uses more tokens.", tone: "muted" }],
      empty: NO_LEVELS,
      start: effort ?? "medium",
      rows: (await levelsOf(context)).map((level) => ({
        id: level,
        label: level,
        mark: level === effort ? MARKS.current : undefined,
        actions: [{ key: "enter", label: "use", run: (viewer) => choose(viewer, level) }],
      })),
    };
  },
});

async function switchFastMode(context: TerminalContext, args: string) {
  const { session, note } = context;
  const word = args.toLowerCase() || (session.settings.fastMode ? "off" : "on");
  if (word !== "on" && word !== "off") throw new Error("/fast takes on or off. Alone, it switches.");
  await session.configure({ fastMode: word === "on" });
  if (word === "off") note(`Fast mode is off${fromNextRun(context)}.`);
  // Where the model has none, the runtime has said so.
  if (session.settings.fastMode)
    note(`Fast mode is on${fromNextRun(context)}. It may cost more, and no speed is promised.`);
}
