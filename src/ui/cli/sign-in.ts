import { createInterface } from "node:readline";
import { isatty } from "node:tty";
import { messageOf } from "../../lib/errors.ts";
import { openUrl } from "../desktop.ts";
import { printNote, writeOut } from "../output.ts";
import { plain } from "../plain.ts";

/** Shows a sign-in page and waits for `finish`, which also gets each address that is pasted meanwhile. */
export async function waitForBrowser<T>(service: string, url: string, finish: (redirectUrl?: string) => Promise<T>) {
  const advice = "If the browser is on another machine, it ends on a page that does not load. Paste that address here.";
  await writeOut(plain(`Sign in to ${service} on this page:\n\n${url}\n\n${advice}\n`));
  if (isatty(1) || process.env.BROWSER) openUrl(url);

  let isOver = false;
  const lines = createInterface({ input: process.stdin, terminal: false }).on("line", (line) => {
    // The caller reports a failure that ends the sign-in. Waiting one turn of the event loop shows whether this one did.
    if (line.trim()) finish(line).catch((error) => setImmediate(() => isOver || printNote(messageOf(error))));
  });
  try {
    return await finish();
  } finally {
    isOver = true;
    lines.close();
  }
}
