import type { Deed } from "../command.ts";
import { Browser } from "../pages/browser/browser.ts";
import { modelsPage, useModel } from "../pages/models.ts";

export const command: Deed = {
  run(context, name) {
    if (name.includes("/")) return useModel(context, name);
    return new Browser(context, modelsPage(context, { sought: name }));
  },
};
