import * as z from "zod";
import { realFolder } from "../../lib/paths.ts";
import { searchQuery } from "../../protocol/content.ts";
import { defineMethod } from "../../runtime/method.ts";
import { findWorkspace, projectOf } from "../../sandbox/git/workspace.ts";
import { bytesOf, changeNote, readEarlier, readNote, versionOf } from "./notes.ts";
import { locateNote, projectNotes, wikiFolder } from "./paths.ts";
import { clearIndex, findNotes, linksOf, listNotes } from "./search.ts";

const NotePath = z.string().describe("From the Wiki's folder, such as `library/testing.md`.");

const Note = z.object({ path: z.string(), title: z.string(), updatedAt: z.string() });

const NoteVersion = z.object({ version: z.string(), replacedAt: z.string(), bytes: z.int() });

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
      if (rebuild) clearIndex(services);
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
      const location = locateNote(services.home, path);
      const note = version === undefined ? readNote(services, location) : readEarlier(services, location, version);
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
      const location = locateNote(services.home, path);
      return { path: location.path, version: changeNote(services, location, change) };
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
      const location = locateNote(services.home, path);
      changeNote(services, location, { text: null, base: base ?? versionOf(bytesOf(location)) });
      return { path: location.path };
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
    result: z.object({ path: z.string(), versions: z.array(NoteVersion) }),
    handle(params, { services: { home, store } }) {
      const { path } = locateNote(home, params.path);
      const versions = store.sql.all<z.infer<typeof NoteVersion>>(
        `SELECT version, replaced_at AS replacedAt, length(bytes) AS bytes FROM wiki_versions
       WHERE path = ? ORDER BY rowid DESC`,
        path,
      );
      return { path, versions };
    },
  }),
};
