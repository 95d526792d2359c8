import type { Deed } from "../command.ts";
import { PageViewer } from "../page-viewer/viewer.ts";
import { signInPage } from "../pages/sign-in.ts";

export const command: Deed = {
  // The argument only says where the list starts. It is never shown, in case it is a key.
  run: (context, provider) => new PageViewer(context, signInPage(context, provider.toLowerCase())),
};
