/** Sends a draft with the files that it mentions, and binds the composer's keys, once there is a session. */

import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expandTilde } from "../../lib/paths.ts";
import { MAX_ATTACHMENT_BYTES } from "../../protocol/content.ts";
import { matchesKey, parseKey } from "../../ui/terminal/tui.ts";
import { suggestionOf } from "./activity.ts";
import type { App } from "./app.ts";
import type { Draft } from "./composer.ts";
import type { LiveSession } from "./session.ts";

/** What follows /login may be a key, so it is kept nowhere. */
const LOGIN = /^\s*\/login\s/i;
/** These need an idle session, so during a run Enter queues them too. */
const NEEDS_IDLE = /^(!\s*\S|\/compact(\s|$))/i;

export function mountComposer(app: App) {
  const { composer, client } = app;
  composer.placeholder = () =>
    app.session.run?.kind === "request" ? "Type to steer the run · tab queues for after it" : "";
  composer.onPaste = (text) =>
    composer.getText().startsWith("!") ? text : mentionIfPicture(text, app.session.workingDirectory);
  composer.onKey = (data) => {
    if (composer.isEmpty) app.queue.endEdit();
    const action = actionFor(app, data);
    if (action) app.attempt(action);
    return action !== undefined;
  };
  app.addCompletions("/", (line) => (/\s/.test(line) ? [] : app.commands.complete(line)));
  app.addCompletions("@", async (typed) => {
    const query = typed.replace(/^"/, "");
    const { paths } = await client.call("workspace.files", { cwd: app.session.workingDirectory, query });
    // The draft could not hold such a name as it is.
    return paths.filter((path) => !/\p{Cc}/u.test(path)).map((path) => ({ value: mention(path), label: path }));
  });
  app.onSession(() => app.attempt(() => app.queue.refresh()));
  app.onEvent(({ type, parentRunId }) => {
    if (type === "run.started" && !parentRunId) app.attempt(() => app.queue.refresh());
  });
  composer.queues = () => app.queue.isBusy && !LOGIN.test(composer.getText());
  app.onSession(async () => {
    const history = await client.call("runs.requests", { cwd: app.session.workingDirectory }).catch(() => undefined);
    composer.remember(history?.requests ?? [], true);
  });
}

function actionFor(app: App, data: string): (() => unknown) | undefined {
  const { composer, session } = app;
  const suggestion = suggestionOf(app);
  if (suggestion && matchesKey(data, suggestion.key)) return suggestion.take;
  const key = parseKey(data);
  if (composer.isEmpty && app.queue.drafts.length > 0) {
    if (key === "up" || key === "ctrl+x") return () => app.queue.choose(key === "up" ? "edit" : "drop");
    if (key === "tab") return () => app.queue.sendNow();
  }
  if (key === "escape") return () => session.interrupt();
  if (key === "shift+tab") return session.cycleMode;
  if (key === "ctrl+g") return () => editDraft(app);
  if (key === "ctrl+s" || (key === "ctrl+f" && composer.isEmpty)) return () => app.search();
  return key === "ctrl+d" && composer.isEmpty ? app.quit : undefined;
}

/** A message that cannot be sent comes back as the draft. */
export async function sendDraft(app: App, { text, shown, isQueued }: Draft) {
  if (!text) return;
  if (!LOGIN.test(text)) app.composer.remember([text]);
  app.transcript.list.scrollToEnd();
  // Otherwise a page opens at once, and gets the keys that were typed after its command.
  if (app.opening) await app.opening;
  const waits = isQueued || (NEEDS_IDLE.test(text) && app.queue.isBusy);
  if (!waits && text.startsWith("/") && (await app.commands.run(text))) return;
  const { session } = app;
  const giveBack = () => {
    if (app.composer.isEmpty) app.draft = text;
  };
  try {
    if (waits) return await app.queue.add({ text, shown });
    if (text.startsWith("!")) return void (await session.runCommand(text.slice(1).trim(), "workspace"));
    if (!session.settings.model) await session.configure();
    if (!session.settings.model) {
      giveBack();
      await app.commands.run("/login");
    } else await session.send(text, mentionedFiles(shown, session.workingDirectory));
  } catch (error) {
    giveBack();
    throw error;
  }
}

/** Gives the run that the draft has started, if that is known. */
export async function sendQueued(app: App, session: LiveSession, { text, shown }: Draft) {
  if (text.startsWith("/") && (await app.commands.run(text))) return null;
  if (text.startsWith("!")) return session.runCommand(text.slice(1).trim(), "workspace");
  return session.deliver(text, mentionedFiles(shown, session.workingDirectory), true);
}

async function editDraft(app: App) {
  const folder = mkdtempSync(join(tmpdir(), "xagent-draft-"));
  const path = join(folder, "draft.md");
  let isTooLong = false;
  try {
    await Bun.write(path, app.draft);
    await app.editFile(path);
    isTooLong = Bun.file(path).size > MAX_ATTACHMENT_BYTES;
    if (isTooLong) throw new Error(`The draft is over ${MAX_ATTACHMENT_BYTES / 1e6} MB, and was left in ${path}.`);
    app.draft = (await Bun.file(path).text()).trimEnd();
  } finally {
    if (!isTooLong) rmSync(folder, { recursive: true, force: true });
  }
}

// `@path`, or `@"a path with spaces"`, at a word's start.

const MENTION = /(?<=^|[\s([])@(?:"([^"\n]{1,1000})"|(\S{1,1000}))/g;
const MAX_MENTIONS = 100;

const mention = (path: string) => (/\s/.test(path) ? `@"${path}${path.endsWith("/") ? "" : '"'}` : `@${path}`);

function isFile(path: string, folder: string): boolean {
  try {
    return statSync(resolve(folder, expandTilde(path))).isFile();
  } catch {
    return false;
  }
}

/** Any other `@word`, such as a package or a person, is only text. So is a folder. */
function mentionedFiles(text: string, folder: string): string[] {
  const files = text.matchAll(MENTION).flatMap(([, quoted, bare = ""]) => {
    const readings = quoted ? [quoted] : [bare, bare.replace(/(:\d+(-\d+)?)?[\p{P}]{0,4}$/u, "")];
    return readings.filter((path) => isFile(path, folder)).slice(0, 1);
  });
  return [...new Set(files)].slice(0, MAX_MENTIONS);
}

/** A picture dropped on a terminal arrives as its path, quoted for a shell. */
function mentionIfPicture(pasted: string, folder: string): string {
  const unquoted = pasted.trim().replace(/^(['"])(.*)\1$/, "$2");
  const path = unquoted.replace(/\\(.)/g, "$1");
  return /^\/.*\.(png|jpe?g|gif|webp)$/i.test(path) && isFile(path, folder) ? ` ${mention(path)} ` : pasted;
}
