/** Words a notification, and hands it to the person's URL or command. A failure is only a warning. */

import { basename } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { killGroup } from "../../lib/kill-group.ts";
import { directIfLoopback } from "../../lib/network.ts";
import { cutEnd, visible } from "../../lib/text.ts";
import type { Decision } from "../../protocol/decisions.ts";
import type { Run } from "../../runtime/feature.ts";
import { findRun } from "../../runtime/liveness.ts";
import { warnPerson } from "../../runtime/warn.ts";
import { isWatched } from "../../runtime/watchers.ts";
import { notifyConfig } from "./config.ts";

/** A process that is ending waits for this. */
const TIMEOUT_SECONDS = 10;
const MAX_DETAIL_CHARS = 200;

interface Notification {
  event: "waiting" | "ended";
  title: string;
  message: string;
  runId: string;
  sessionId: string;
}

export const tellOfDecision = (run: Run, decisionId: string) =>
  tell(run, () => {
    const stored = run.services.store.decisions.find(decisionId);
    return stored?.pending ? { event: "waiting", state: "needs you", detail: askedBy(stored.decision) } : undefined;
  });

const askedBy = (decision: Decision) =>
  decision.kind === "approval" ? `Allow ${decision.action.summary}?` : (decision.questions[0]?.question ?? "");

export const tellOfEnd = (run: Run) =>
  tell(run, () => {
    const { services, runId, sessionId } = run;
    const { status, terminalCode, terminalReason, text, continuedAsRunId } = findRun(services, runId);
    // Whoever interrupted it knows.
    if (continuedAsRunId || services.store.runs.isInterruptAsked(runId) || isWatched(services, sessionId)) return;
    if (status === "completed") return { event: "ended", state: "is done", detail: text };
    return { event: "ended", state: `stopped (${terminalCode})`, detail: terminalReason ?? "" };
  });

async function tell(run: Run, news: () => { event: Notification["event"]; state: string; detail: string } | undefined) {
  const { services, config, sessionId } = run;
  try {
    const { url, command } = notifyConfig.read(services.userConfig()) ?? {};
    const told = (url ?? command) && news();
    if (!told) return;
    // Masked before it is cut, since half a secret would no longer be recognised.
    const line = (text: string) =>
      cutEnd(visible(services.redactor.redact(text).replace(/\s+/g, " ").trim()), MAX_DETAIL_CHARS);
    const { title } = services.store.sessions.get(sessionId);
    const notification = {
      event: told.event,
      title: `${config.productName} ${told.state}: ${line(basename(config.workspaceRoot))}`,
      message: [line(title ?? ""), line(told.detail), `xagent attach ${sessionId}`].filter(Boolean).join("\n"),
      runId: run.runId,
      sessionId,
    };
    if (url) await post(url, notification);
    if (command) await runCommand(command, notification, run);
  } catch (error) {
    const text = `The notification was not sent: ${messageOf(error)}. Check notify in config.json.`;
    warnPerson(services, config.workspaceRoot, "notify_failed", text);
  }
}

/** One request that ntfy, Slack, Mattermost and Discord all take. The URL is a secret, so no error names it. */
async function post(address: string, notification: Notification) {
  const url = new URL(address);
  const login =
    url.username || url.password ? `${decodeURIComponent(url.username)}:${decodeURIComponent(url.password)}` : "";
  [url.username, url.password] = ["", ""];
  // As a code block, a model's words can mention nobody and are made into no link that the service would fetch.
  const block = `\`\`\`\n${`${notification.title}\n${notification.message}`.replaceAll("`", "'")}\n\`\`\``;
  const response = await fetch(url, {
    method: "POST",
    headers: {
      "content-type": "application/json",
      "x-template": "yes",
      "x-title": "{{.title}}",
      "x-message": "{{.message}}",
      ...(login && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
    },
    body: JSON.stringify({
      ...notification,
      text: block.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;"),
      unfurl_links: false,
      unfurl_media: false,
      content: block,
      allowed_mentions: { parse: [] },
    }),
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
    ...directIfLoopback(url),
  }).catch((error: unknown) => {
    throw new Error(`${url.host} ${error instanceof DOMException ? "did not answer in time" : "could not be reached"}`);
  });
  await response.body?.cancel();
  if (!response.ok) throw new Error(`${url.host} answered ${response.status}`);
}

/** The words go in variables and on stdin, never into the command's text. */
async function runCommand(command: string, notification: Notification, { services }: Run) {
  // It runs outside the sandbox, so neither its folder nor its PATH may lead into a workspace.
  const child = Bun.spawn(["/bin/sh", "-c", command], {
    cwd: "/",
    env: {
      ...services.env,
      PATH: services.trustedPath(),
      XAGENT_TITLE: notification.title,
      XAGENT_MESSAGE: notification.message,
    },
    stdio: [Buffer.from(`${JSON.stringify(notification)}\n`), "ignore", "ignore"],
    detached: true,
  });
  const timer = setTimeout(() => killGroup(child.pid), TIMEOUT_SECONDS * 1000);
  const status = await child.exited.finally(() => clearTimeout(timer));
  if (status !== 0)
    throw new Error(
      child.signalCode ? `its command did not end in ${TIMEOUT_SECONDS} seconds` : `its command exited with ${status}`,
    );
}
