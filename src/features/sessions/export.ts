/** A session as a file: JSON Lines, or laid out for reading as Markdown or HTML. */

import * as z from "zod";
import { fenced } from "../../lib/text.ts";
import type { SessionEntry, SessionRecord } from "../../protocol/records.ts";
import { defineMethod } from "../../runtime/method.ts";
import { jsonEscape } from "../../ui/output.ts";
import { publicEntry } from "./read.ts";

export const methods = {
  "sessions.export": defineMethod({
    description:
      "Gives a session's whole current branch as Markdown, JSON Lines or one self-contained HTML page, redacted and escaped.",
    params: z.strictObject({
      sessionId: z.string(),
      format: z.enum(["markdown", "jsonl", "html"]).default("markdown"),
    }),
    result: z.object({ fileName: z.string().describe("A suggestion. Nothing is written."), text: z.string() }),
    handle({ sessionId, format }, { services }) {
      const { store, redactor } = services;
      const session = store.sessions.get(sessionId);
      const entries = [...store.entries.walkBack(sessionId)]
        .reverse()
        .flatMap((entry) => publicEntry(services, entry) ?? []);
      const { extension, render } = FORMATS[format];
      return { fileName: `${sessionId}.${extension}`, text: render(redactor.redactDeep({ session, entries })) };
    },
  }),
};

const toJsonLines = ({ session, entries }: Exported) =>
  [{ kind: "session", version: 1, ...session }, ...entries]
    .map((line) => `${escapeControls(JSON.stringify(line))}\n`)
    .join("");

const FORMATS = {
  markdown: { extension: "md", render: toMarkdown },
  jsonl: { extension: "jsonl", render: toJsonLines },
  html: { extension: "html", render: toHtml },
};

interface Exported {
  session: SessionRecord;
  entries: SessionEntry[];
}

interface ExportSection {
  /** `work` is what was done between the words, which a page folds away. */
  role: "person" | "agent" | "work";
  heading: string;
  text: string;
}

/** An export may be printed to a terminal. The escapes are JSON's, so that a JSON line stays valid. */
const escapeControls = (text: string) =>
  text.replaceAll("\r\n", "\n").replace(/[^\P{Cc}\n\t]|[\u2028-\u202e\u2066-\u2069]/gu, jsonEscape);

const work = (heading: string, text: string): ExportSection => ({ role: "work", heading, text });

function sectionsOf(entry: SessionEntry): ExportSection[] {
  const { text } = entry;
  switch (entry.kind) {
    case "request":
    case "steering": {
      const during = entry.kind === "steering" ? ", during the run" : "";
      const attached = entry.attachments > 0 ? ` (${entry.attachments} attached, not included)` : "";
      const said: ExportSection = { role: "person", heading: `You${during}${attached}`, text };
      return entry.outcome ? [said, work("Output", entry.outcome.text)] : [said];
    }
    case "reply": {
      const said: ExportSection[] = [work("Reasoning", entry.reasoning), { role: "agent", heading: "Agent", text }];
      const json = (args: unknown) => JSON.stringify(args ?? null, null, 2);
      const calls = entry.calls.map(({ tool, args }) => work(`Call: ${tool}`, json(args)));
      return [...said.filter((section) => section.text), ...calls];
    }
    case "result":
      return [work(`${entry.isError ? "Error" : "Result"}: ${entry.tool}`, text)];
    case "compaction":
      return [work("Summary of the history so far", text)];
  }
}

const layOut = ({ session, entries }: Exported) => ({
  title: escapeControls(session.title || "Untitled session"),
  byline: escapeControls(`${session.sessionId} · ${session.createdAt.slice(0, 10)} · ${session.workingDirectory}`),
  sections: entries.flatMap(sectionsOf).map((section) => ({ ...section, text: escapeControls(section.text) })),
});

const inline = (text: string) => text.replace(/\s+/g, " ").replace(/[\\`*_[\]<>&#~|$]/g, "\\$&");

/** Every tag needs a `<`, and every image or disguised link a `]`. Other markup is harmless, and ends with its quote. */
const contained = (text: string) => (/[<\]]/.test(text) ? fenced(text, "text") : text.replace(/^/gm, "> "));

const markdownSection = ({ role, heading, text }: ExportSection) =>
  role === "work" ? `### ${inline(heading)}\n\n${fenced(text, "text")}` : `## ${inline(heading)}\n\n${contained(text)}`;

function toMarkdown(exported: Exported): string {
  const { title, byline, sections } = layOut(exported);
  return `${[`# ${inline(title)}`, inline(byline), ...sections.map(markdownSection)].join("\n\n")}\n`;
}

const { escapeHTML } = Bun;

const STYLE = `
:root { color-scheme: light dark; font: 16px/1.55 system-ui, sans-serif }
body { max-width: 50rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin: 0 }
h2 { font-size: .85rem; margin: 0 0 .25rem; color: light-dark(#1d5fb8, #7ab4ff) }
section { margin: 1.5rem 0 }
.person { border-left: 3px solid #e8803a; padding-left: 1rem }
.person h2 { color: light-dark(#a84c0c, #ffa566) }
pre { margin: 0; font: inherit; white-space: pre-wrap }
p, summary { font-size: .85rem; color: light-dark(#5c6370, #9aa2ae) }
summary { cursor: pointer }
details pre { font: .8rem/1.45 ui-monospace, monospace; margin: .4rem 0; padding: .75rem; background: #8881 }
`;

function htmlSection({ role, heading, text }: ExportSection): string {
  // A parser drops one line break after the tag.
  const body = `<pre>\n${escapeHTML(text)}</pre>`;
  return role === "work"
    ? `<details><summary>${escapeHTML(heading)}</summary>${body}</details>`
    : `<section class="${role}"><h2>${escapeHTML(heading)}</h2>${body}</section>`;
}

function toHtml(exported: Exported): string {
  const { title, byline, sections } = layOut(exported);
  return `<!doctype html>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width">
<title>${escapeHTML(title)}</title>
<style>${STYLE}</style>
<h1>${escapeHTML(title)}</h1>
<p>${escapeHTML(byline)}</p>
${sections.map(htmlSection).join("\n")}
`;
}
