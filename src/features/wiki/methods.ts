import * as z from "zod";
import { realFolder } from "../../lib/paths.ts";
import { searchQuery } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import { defineMethod } from "../../runtime/method.ts";
import type { Services } from "../../runtime/services.ts";
import { findWorkspace, projectOf } from "../../sandbox/git/workspace.ts";
import { forgetIndex, listNotes } from "./catalogue.ts";
import { findNotes } from "./find.ts";
import { linksOf } from "./links.ts";
import { bytesOf, changeNote, decode, readNote, versionOf } from "./notes.ts";
import { type NotePlace, placeOf, projectNotes, wikiFolder } from "./paths.ts";
import { Note, NotePath } from "./schemas.ts";

function readEarlier({ store, redactor }: Services, place: NotePlace, version: string) {
  const kept = store.sql.get<{ bytes: Uint8Array }>(
    "SELECT bytes FROM wiki_versions WHERE path = ? AND version = ?",
    place.path,
    version,
  );
  if (kept) return { ...place, version, text: redactor.redact(decode(kept.bytes)) };
  throw new XagentError("not_found", `${place.path} has no earlier version ${version}. wiki.versions lists them.`);
}

const Version = z.object({ version: z.string(), replacedAt: z.string(), bytes: z.int() });

export const methods = {
  "wiki.list": defineMethod({
    description: "Lists the Wiki's notes, by path.",
    params: z.strictObject({
      cwd: z.string().min(1).optional().describe("For `project`."),
      rebuild: z.boolean().optional().describe("First make the index anew from the files."),
    }),
    result: z.object({
      folder: z.string(),
      project: z.string().nullable().describe("Where the notes of `cwd`'s project go."),
      notes: z.array(Note.extend({ opening: z.string() })),
    }),
    handle({ cwd, rebuild }, { services }) {
      if (rebuild) forgetIndex(services);
      return {
        folder: wikiFolder(services.home),
        project: cwd === undefined ? null : projectNotes(projectOf(findWorkspace(realFolder(cwd)))),
        notes: listNotes(services).map(({ links, ...note }) => note),
      };
    },
  }),

  "wiki.read": defineMethod({
    description: "Gives a note, redacted, with its links and the notes that link to it.",
    params: z.strictObject({
      path: NotePath,
      version: z.string().optional().describe("An earlier one, from `wiki.versions`."),
    }),
    result: z.object({
      path: z.string(),
      file: z.string(),
      title: z.string(),
      text: z.string(),
      version: z.string(),
      links: z.array(z.object({ target: z.string(), path: z.string().nullable() })),
      backlinks: z.array(z.string()),
    }),
    handle({ path, version }, { services }) {
      const place = placeOf(services.home, path);
      const note = version === undefined ? readNote(services, place) : readEarlier(services, place, version);
      return { ...note, ...linksOf(services, note.path, note.text) };
    },
  }),

  "wiki.write": defineMethod({
    description:
      "Makes or replaces a note, and keeps its earlier text. Refuses a stale base, a path that leaves the Wiki, and what looks like a credential.",
    params: z.strictObject({
      path: NotePath,
      text: z.string(),
      base: z.string().nullish().describe("The version that was read. Leave it out for a new note."),
    }),
    result: z.object({ path: z.string(), version: z.string().nullable() }),
    handle({ path, ...change }, { services }) {
      const place = placeOf(services.home, path);
      return { path: place.path, version: changeNote(services, place, change) };
    },
  }),

  "wiki.remove": defineMethod({
    description: "Removes a note. Its text stays among its versions.",
    params: z.strictObject({
      path: NotePath,
      base: z.string().optional().describe("Refuse if the note is no longer at this version."),
    }),
    result: z.object({ path: z.string() }),
    handle({ path, base }, { services }) {
      const place = placeOf(services.home, path);
      changeNote(services, place, { text: null, base: base ?? versionOf(bytesOf(place)) });
      return { path: place.path };
    },
  }),

  "wiki.search": defineMethod({
    description: "Finds notes by their title, path and text, the best match first.",
    params: z.strictObject({ query: searchQuery(), limit: z.int().min(1).max(100).default(20) }),
    result: z.object({ hits: z.array(Note.extend({ excerpt: z.string() })) }),
    handle: ({ query, limit }, { services }) => ({ hits: findNotes(services, query, limit) }),
  }),

  "wiki.versions": defineMethod({
    description: "Lists the texts that a note had before a write or its removal, the latest first.",
    params: z.strictObject({ path: NotePath }),
    result: z.object({ path: z.string(), versions: z.array(Version) }),
    handle(params, { services: { home, store } }) {
      const { path } = placeOf(home, params.path);
      const versions = store.sql.all<z.infer<typeof Version>>(
        `SELECT version, replaced_at AS replacedAt, length(bytes) AS bytes FROM wiki_versions
       WHERE path = ? ORDER BY rowid DESC`,
        path,
      );
      return { path, versions };
    },
  }),
};
