import type { Deed } from "../command.ts";
import { PageViewer } from "../page-viewer/viewer.ts";
import { signOutPage } from "../pages/sign-out.ts";

export const command: Deed = {
  run: (context) => new PageViewer(context, signOutPage(context)),
};
