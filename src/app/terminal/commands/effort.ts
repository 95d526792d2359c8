import { Effort } from "../../../protocol/run-config.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import type { Page, ViewerControls } from "../../../ui/terminal/page.ts";
import { MARKS } from "../../../ui/terminal/page-words.ts";
import type { Deed } from "../command.ts";
import { PageViewer } from "../page-viewer/viewer.ts";
import { fromNextRun } from "../pages/models.ts";

export const command: Deed = {
  async run(context, typed) {
    if (!typed) return new PageViewer(context, effortsPage(context));
    const levels = await levelsOf(context);
    const level = levels.find((level) => level === typed.toLowerCase());
    if (!level) throw new Error(levels.length > 0 ? `/effort takes one of: ${levels.join(", ")}.` : NO_LEVELS);
    return useEffort(context, level);
  },
};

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
