/** The paired page: its parts, and the loop that keeps them up with the session. */

import { Conversation } from "../../../ui/conversation.ts";
import { NO_ROSTER, withEvent } from "../../../ui/roster.ts";
import type { DeviceCall } from "../wire.ts";
import { CallError, newCallId, pause, type RemoteClient } from "./client.ts";
import { createComposer } from "./composer.ts";
import { createDock } from "./dock.ts";
import { arrange, button, fill, h, stickToEnd } from "./dom.ts";
import { Outbox, type Outgoing } from "./outbox.ts";
import { createHeader, createProgress, statusOf } from "./status.ts";
import { bubble, createTranscript } from "./transcript.ts";

const EVENTS_PER_PAGE = 500;
const ENTRIES_PER_PAGE = 60;

/** It promises nothing, since a computer that has stopped remote control looks just like one that is out of reach. */
const UNSENT = { online: "Sending…", offline: "Not sent yet", refused: "Not sent" };

export async function showChat(client: RemoteClient) {
  const conversation = new Conversation();
  let roster = NO_ROSTER;
  let isCaughtUp = false;
  let branchMoves: number | undefined;
  let bubbles = new Map<string, HTMLElement>();

  const header = createHeader(() => act({ method: "device.leave", params: {} }));
  const transcript = createTranscript();
  const progress = createProgress();
  const dock = createDock(act);
  const composer = createComposer({
    send(text, plan) {
      outbox.add(text, plan);
      jumpToEnd();
    },
    stop: () => conversation.run && act({ method: "runs.interrupt", params: { runId: conversation.run.runId } }),
  });
  const outbox = new Outbox(client, conversation, draw, composer.restore);

  const more = button("link", "Show earlier", () => showEarlier().catch(complain));
  const empty = h("p", "empty", "Send a message to start. It runs on your computer.");
  const unsent = h("div", "unsent");
  const working = h("div", "working", h("i"), h("i"), h("i"));
  const column = h("div", "column", more, empty, transcript.node, working, unsent);
  const scroller = h("main", {}, column);
  const latest = h("button", { className: "round latest", ariaLabel: "Latest", onclick: () => jumpToEnd() });
  const jumpToEnd = stickToEnd(scroller, column, (isAtEnd) => {
    latest.hidden = isAtEnd;
  });
  for (const part of [more, empty, working, latest]) part.hidden = true;

  function draw() {
    header.update(client.connectivity, conversation);
    const { waiting } = outbox;
    drawUnsent(waiting);
    if (!isCaughtUp) return;
    transcript.update(conversation.items, roster);
    progress.update(conversation, roster);
    for (const part of [dock, composer]) part.update(conversation);
    more.hidden = conversation.earlier === null;
    empty.hidden = conversation.items.length + waiting.length > 0;
    working.hidden = statusOf(conversation) !== "running";
  }

  /** A bubble is made once, so that it stays open and its text stays selected. */
  function drawUnsent(waiting: Outgoing[]) {
    bubbles = new Map(waiting.map(({ id, text }) => [id, bubbles.get(id) ?? bubble(text)]));
    const rows = waiting.flatMap((message) => [bubbles.get(message.id) ?? [], h("small", {}, stateOf(message))].flat());
    arrange(unsent, rows);
  }

  function stateOf({ accepted, isQueued, plan }: Outgoing) {
    if (accepted?.steered) return "Queued for the next step";
    if (isQueued && !accepted && conversation.run) return `Queued ${plan ? "for a plan " : ""}after this run`;
    return accepted || isQueued ? "Sending…" : UNSENT[client.connectivity];
  }

  function complain(error: unknown) {
    if (!(error instanceof CallError)) throw error;
    // Somebody else was first, and the card is about to go.
    if (error.code !== "already_decided") composer.complain(error.message);
    return false;
  }

  function act(call: DeviceCall): Promise<boolean> {
    return client.call({ ...call, id: newCallId() }).then(() => true, complain);
  }

  async function readEntries(before?: number) {
    const page = await client.call({ method: "sessions.get", params: { before, limit: ENTRIES_PER_PAGE } });
    header.setTitle(page.title);
    conversation.addEarlier(page);
  }

  async function showEarlier() {
    more.disabled = true;
    try {
      // Pages that belong to a run which is shown from its events add nothing.
      const { length } = conversation.items;
      while (conversation.earlier !== null && conversation.items.length === length)
        await readEntries(conversation.earlier);
    } finally {
      more.disabled = false;
    }
    const fromEnd = scroller.scrollHeight - scroller.scrollTop;
    draw();
    scroller.scrollTop = scroller.scrollHeight - fromEnd;
  }

  const refreshTitle = () =>
    client.call({ method: "sessions.get", params: { limit: 1 } }).then(({ title }) => header.setTitle(title), complain);

  /** The latest run comes from its events, and whatever is before it from the entries. Gives the new cursor. */
  async function readEvents(after: number | undefined) {
    const params = { after, branchMoves, wait: isCaughtUp, limit: EVENTS_PER_PAGE };
    const { events, cursor, branchMoves: moves } = await client.call({ method: "sessions.events", params });
    // The person went to another branch at the computer. The draft and the outbox outlive a reload.
    if (moves !== (branchMoves ?? moves)) location.reload();
    branchMoves = moves;
    if (after === undefined) await readEntries();
    for (const event of events) {
      conversation.apply(event);
      roster = withEvent(roster, event);
      outbox.notice(event);
    }
    if (isCaughtUp && events.some(({ type }) => type === "run.started" || type === "run.settled")) void refreshTitle();
    // Half way through, it could show a decision that was answered long ago.
    isCaughtUp = events.length < EVENTS_PER_PAGE;
    if (isCaughtUp) outbox.settle();
    draw();
    return cursor;
  }

  client.onConnectivity = draw;
  fill(document.body, ...header.nodes, h("div", "stage", scroller, latest), progress.node, dock.node, composer.node);
  progress.update(conversation, roster);
  composer.showDraft();
  for (let cursor: number | undefined; ; ) {
    try {
      cursor = await readEvents(cursor);
    } catch (error) {
      complain(error);
      await pause(2_000);
    }
  }
}
