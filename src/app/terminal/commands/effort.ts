import { Effort } from "../../../protocol/run-config.ts";
import type { Deed } from "../command.ts";
import type { Context } from "../context.ts";
import { Browser } from "../pages/browser/browser.ts";
import { fromNextRun } from "../pages/models.ts";
import type { Controls, Page } from "../pages/page.ts";
import { MARKS } from "../pages/words.ts";

export const command: Deed = {
  async run(context, typed) {
    if (!typed) return new Browser(context, effortsPage(context));
    const levels = await levelsOf(context);
    const level = levels.find((level) => level === typed.toLowerCase());
    if (!level) throw new Error(levels.length > 0 ? `/effort takes one of: ${levels.join(", ")}.` : NO_LEVELS);
    return useEffort(context, level);
  },
};

const NO_LEVELS = "This model takes no effort setting.";

/** A model that the catalogue lacks may take any. */
async function levelsOf({ client, session }: Context): Promise<Effort[]> {
  const { model } = session.settings;
  const { models } = await client.call("models.list", { provider: model?.split("/", 1)[0] });
  return models.find((record) => record.model === model)?.efforts ?? Effort.options;
}

async function useEffort(context: Context, effort: Effort) {
  await context.session.configure({ effort });
  context.note(`The effort is ${effort}${fromNextRun(context)}.`);
}

const effortsPage = (context: Context): Page => ({
  title: "Effort",
  async load() {
    const { effort } = context.session.settings;
    const choose = (browser: Controls, level: Effort) => useEffort(context, level).then(browser.close);
    return {
      summary: [{ text: "More effort thinks for longer, and uses more tokens.", tone: "muted" }],
      empty: NO_LEVELS,
      start: effort ?? "medium",
      rows: (await levelsOf(context)).map((level) => ({
        id: level,
        label: level,
        mark: level === effort ? MARKS.current : undefined,
        actions: [{ key: "enter", label: "use", run: (browser) => choose(browser, level) }],
      })),
    };
  },
});
