import type { Deed } from "../command.ts";
import { Browser } from "../pages/browser/browser.ts";
import { signOutPage } from "../pages/sign-out.ts";

export const command: Deed = {
  run: (context) => new Browser(context, signOutPage(context)),
};
