/**
 * Messages, `!` commands and slash commands that wait for the live run to finish. They are sent one at a time. After a
 * run that stopped or failed they stay in the store, until the person sends them or a later request finishes.
 */
import type { Result } from "../../runtime/method-table.ts";
import type { Row } from "../../ui/terminal/page.ts";
import type { App } from "./app.ts";
import type { Draft } from "./composer.ts";
import type { LiveSession } from "./session.ts";

type Queued = Result<"drafts.list">["drafts"][number];

export class Queue {
  /** By session. One that is no longer on screen is still sent. */
  readonly #drafts = new Map<string, Queued[]>();
  readonly #sending = new Map<string, Promise<void>>();
  #isClosed = false;
  /** The draft that followed the one that is being edited, so that this goes back to its place. */
  #editedBefore: string | undefined;

  constructor(
    private readonly app: App,
    private readonly send: (session: LiveSession, draft: Draft) => Promise<string | null>,
  ) {}

  /** Those of the session on screen. */
  get drafts() {
    return this.#drafts.get(this.app.session.sessionId) ?? [];
  }

  /** Whether what is typed now has something to wait for. */
  get isBusy() {
    return this.app.session.run !== undefined || this.#sending.has(this.app.session.sessionId);
  }

  get isSending() {
    return this.#sending.size > 0;
  }

  /** Resolves when nothing more will be sent. */
  finished = () => Promise.all(this.#sending.values());

  /** What is left stays in the store. */
  close() {
    this.#isClosed = true;
  }

  /** Called when a session opens or a run starts. Another terminal may have changed the queue. */
  async refresh() {
    const { session } = this.app;
    const { run, sessionId } = session;
    this.#drafts.set(sessionId, (await this.app.client.call("drafts.list", { sessionId })).drafts);
    // A `!git diff` to see what a stopped run did must not send what was meant for after its success.
    if (run?.kind === "request") this.#start(session, run.runId);
  }

  async add(draft: Draft) {
    const { session } = this.app;
    const { liveRunId } = session;
    await this.#store(session, draft, { before: this.#editedBefore });
    this.#start(session, liveRunId);
  }

  /** What is queued from now on is new, and goes last. */
  endEdit() {
    this.#editedBefore = undefined;
  }

  sendNow() {
    this.#start(this.app.session, null);
  }

  /** With several, the person chooses on a page. */
  choose(action: "edit" | "drop") {
    const [first, ...others] = this.drafts;
    if (first && others.length === 0) return this.#remove(first, action);
    const row = (draft: Queued): Row => ({
      id: draft.draftId,
      label: draft.text,
      detail: () => [draft.text],
      actions: [
        { key: "enter", label: "edit", run: (viewer) => this.#remove(draft, "edit").then(viewer.close) },
        { key: "ctrl+x", label: "drop", run: () => this.#remove(draft, "drop") },
      ],
    });
    return this.app.showPage({
      title: "Queue",
      purpose: "What is sent after the run, from the top",
      isStaleAfter: ({ type }) => type === "run.started",
      load: () => ({ rows: this.drafts.map(row), start: this.drafts.at(-1)?.draftId, empty: "Nothing is queued." }),
    });
  }

  async #remove({ draftId }: Queued, action: "edit" | "drop") {
    const { app } = this;
    const next = this.drafts[this.drafts.findIndex((draft) => draft.draftId === draftId) + 1];
    const taken = await this.#take(app.session, { draftId });
    if (!taken) throw new Error("That one has been sent already.");
    if (action === "drop") return;
    app.draft = taken.text + app.draft;
    this.#editedBefore = next?.draftId;
  }

  async #store(
    { sessionId }: LiveSession,
    { text, shown }: Draft,
    place: { first?: boolean; before?: string | undefined } = {},
  ) {
    this.#drafts.set(
      sessionId,
      (await this.app.client.call("drafts.add", { sessionId, text, shown, ...place })).drafts,
    );
  }

  async #take({ sessionId }: LiveSession, which: { draftId?: string; after?: string | undefined }) {
    const { drafts, taken } = await this.app.client.call("drafts.take", { sessionId, ...which });
    this.#drafts.set(sessionId, drafts);
    return taken;
  }

  #start(session: LiveSession, runId: string | null) {
    const { sessionId } = session;
    if (this.#sending.has(sessionId) || !this.#drafts.get(sessionId)?.length) return;
    const sending = this.#sendAll(session, runId).finally(() => this.#sending.delete(sessionId));
    this.#sending.set(
      sessionId,
      sending.catch(() => {}),
    );
    this.app.attempt(() => sending);
  }

  /** It uses no events, since they stop when the session or the terminal is left. */
  async #sendAll(first: LiveSession, firstRunId: string | null) {
    const { app } = this;
    const { sessionId } = first;
    let runId = firstRunId;
    let after: string | undefined;
    while (this.#drafts.get(sessionId)?.length) {
      runId ??= (await app.client.call("sessions.get", { sessionId, limit: 1 })).liveRunId;
      if (runId) {
        const run = await app.client.call("runs.wait", { runId });
        if (run.status !== "completed" && !run.continuedAsRunId) return;
        [after, runId] = [runId, run.continuedAsRunId];
        continue;
      }
      const isShown = app.session.sessionId === sessionId;
      const session = isShown ? app.session : first;
      // A slash command acts on the session on screen.
      if (this.#isClosed || (!isShown && this.#drafts.get(sessionId)?.[0]?.text.startsWith("/"))) return;
      const draft = await this.#take(session, { after });
      if (!draft) return;
      try {
        [after, runId] = [undefined, await this.send(session, draft)];
      } catch (error) {
        await this.#store(session, draft, { first: true });
        throw error;
      }
      if (isShown && app.session.sessionId !== sessionId && draft.text.startsWith("/")) return this.#moveFrom(session);
    }
  }

  /** What was queued behind a command such as /new is meant for the session that it opened. */
  async #moveFrom(session: LiveSession) {
    for (let draft = await this.#take(session, {}); draft; draft = await this.#take(session, {}))
      await this.#store(this.app.session, draft);
    this.sendNow();
  }
}
