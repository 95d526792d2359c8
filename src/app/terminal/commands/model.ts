import type { Deed } from "../command.ts";
import { PageViewer } from "../page-viewer/viewer.ts";
import { modelsPage, useModel } from "../pages/models.ts";

export const command: Deed = {
  run(context, name) {
    if (name.includes("/")) return useModel(context, name);
    return new PageViewer(context, modelsPage(context, { sought: name }));
  },
};
