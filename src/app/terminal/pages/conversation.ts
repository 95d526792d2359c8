import type { SessionEntry } from "../../../protocol/records.ts";
import { displayOf, subjectOf } from "../../../ui/conversation-words.ts";
import type { Paragraph, Row } from "../../../ui/terminal/page.ts";
import { fieldsOf, MARKS, markdown, titled } from "../../../ui/terminal/page-words.ts";

/** A conversation to look through: all of it to read on, then a row for each message, and for each call with its result. */
export function conversationRows(entries: SessionEntry[]): Row[] {
  const results = new Map(entries.flatMap((entry) => (entry.kind === "result" ? [[entry.callId, entry]] : [])));
  function rowsOf(entry: SessionEntry): Row[] {
    const message = (label: string, text: string): Row[] =>
      text
        ? [{ id: `${entry.entryId} ${label}`, label, about: text, detail: () => [{ text, format: "markdown" }] }]
        : [];
    switch (entry.kind) {
      case "request":
        return message("Brief", entry.text);
      case "steering":
        return message("Message", entry.text);
      case "compaction":
        return message("Summary", entry.text);
      case "result":
        return [];
      case "reply":
        return [
          ...message("Reasoning", entry.reasoning),
          ...message("Reply", entry.text),
          ...entry.calls.map((call): Row => {
            const { callId, tool, args } = call;
            const result = results.get(callId);
            return {
              id: callId,
              label: tool,
              about: subjectOf(displayOf(call)),
              mark: result ? MARKS[result.isError ? "bad" : "good"] : MARKS.current,
              keywords: result?.text,
              detail: () => [
                ...fieldsOf(typeof args === "object" ? { ...args } : { args }),
                ...titled("Result", result?.text),
              ],
            };
          }),
        ];
    }
  }
  const rows = entries.flatMap(rowsOf);
  return [{ id: "all", label: "Whole transcript", detail: () => rows.flatMap(passageOf) }, ...rows];
}

/** A call, which has a mark, takes one line. Its result is in its own row. */
function passageOf({ label, about = "", mark }: Row, index: number): Paragraph[] {
  if (mark) return [{ lead: `${mark.text} `, text: `${label} ${about}`, tone: "muted" }];
  return titled(label, markdown(about)).slice(index === 0 ? 1 : 0);
}
