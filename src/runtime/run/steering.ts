import { newId } from "../../lib/ids.ts";
import { textPart } from "../../protocol/conversation.ts";
import type { EventBody } from "../../protocol/events.ts";
import type { Entry } from "../../store/entries.ts";
import type { Store } from "../../store/store.ts";
import type { Run } from "./run.ts";
import { tellSections } from "./tell-sections.ts";

/** Moves the messages that are ready into the transcript. In one transaction, so that none is lost or doubled. */
export function takeSteering(store: Store, runId: string, write: (entry: Entry, event: EventBody) => void) {
  for (const { text, sender, attached } of store.steering.take(runId)) {
    const from = sender ?? undefined;
    write(
      { kind: "steering", parts: [textPart(text), ...attached], from },
      { type: "message.completed", messageId: newId("msg"), kind: "steering", text, from },
    );
  }
}

/** A message that the run ended too soon to screen must not reach a model. The person gets its words back. */
export function returnHeld(store: Store, runId: string, emit: (event: EventBody) => void) {
  for (const held of store.steering.held(runId)) {
    store.steering.drop(runId, held);
    const text = `The run ended before a hook had passed this message, so the model has not seen it. Send it again: ${held}`;
    emit({ type: "notice", level: "warning", code: "message_refused", text });
  }
}

export function deliverSteering(run: Run) {
  const { store } = run.services;
  if (store.steering.ready(run.runId).length === 0) return;
  // The person may have just given the decision that the model was about to stop for.
  if (run.windDown?.code === "needs_person") run.windDown = undefined;
  run.record(() =>
    takeSteering(store, run.runId, (entry, event) => {
      run.transcript.append(entry);
      run.emit(event);
    }),
  );
  // A message may call for a section, as one that names a skill does.
  run.sectionsAreStale = true;
  tellSections(run);
}
