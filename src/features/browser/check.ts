import type { Services } from "../../runtime/services.ts";
import { launchBrowser } from "./launch.ts";
import { outlineOf, Refs } from "./outline.ts";

/** For `xagent doctor`: the browser runs a page's script, outlines it and draws it, with no network. */
export async function checkBrowser(services: Services): Promise<string> {
  const { browser, close } = await launchBrowser(services, { visible: false });
  try {
    const page = await browser.newPage();
    await page.setContent("<script>document.write('<button>' + 6 * 7 + '</button>')</script>");
    const outline = (await outlineOf(page, new Refs())).join("\n");
    if (!outline.includes('button "42"'))
      throw new Error("The browser started, but did not show an offline page. Update it.");
    await page.screenshot();
    return `${await browser.version()} showed an offline page.`;
  } finally {
    await close();
  }
}
