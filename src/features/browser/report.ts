/** What the model is told after an action: where the page is, what happened there, and a page of its outline. */

import { flagFor } from "../../agent/permissions.ts";
import { untrusted } from "../../agent/untrusted.ts";
import { cutEnd } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { netGrant } from "../../sandbox/network/rules.ts";
import { watchWork } from "../undo/index.ts";
import type { SessionBrowser } from "./session-browser.ts";

function refusedHosts({ refusedHosts }: SessionBrowser, run: Run): string[] {
  const hosts = [...refusedHosts];
  refusedHosts.clear();
  if (hosts.length === 0) return [];
  const refusal = `The page loaded nothing from ${hosts.join(", ")}, since only allowed hosts are reached.`;
  if (run.config.attended) return [`${refusal} To ask the person, open a URL on that host, and then the page again.`];
  const flags = hosts.map((host) => flagFor(netGrant(host))).join(" ");
  run.notice("warning", "sandbox_refused", `${refusal} To allow that, pass ${flags}.`);
  return [refusal];
}

export async function report(browser: SessionBrowser, lines: string[], offset: number, { run, maxChars }: ToolContext) {
  const { tab, files, notes, downloads } = browser;
  const title = cutEnd(await tab.page.title(), 200);
  const saved: string[] = [];
  const shown = [
    `URL: ${cutEnd(tab.page.url(), 300)}`,
    `Title: ${title}`,
    ...notes.splice(0),
    ...refusedHosts(browser, run),
    ...downloads.collect(files.boundary, (path) => saved.push(path)),
    "",
  ];
  if (saved.length > 0) {
    await using watcher = await watchWork(run, { isSupervised: true });
    for (const path of saved) await watcher.onChange({ kind: "create", path });
  }
  let room = maxChars - shown.join("\n").length;
  let end = offset;
  for (const line of lines.slice(offset)) {
    room -= line.length + 1;
    if (room < 0 && end > offset) break;
    shown.push(line);
    end++;
  }
  return [
    untrusted(run.services.redactor.maskOwn(files.unmask(shown.join("\n")))),
    end < lines.length && `[Lines ${offset} to ${end} of ${lines.length}. Go on with snapshot and offset ${end}.]`,
    tab.problems.length > 0 && `[Errors or failed requests: ${tab.problems.length}. console lists them.]`,
  ]
    .filter(Boolean)
    .join("\n");
}
