/** The stored queue of notes. It belongs to the workspace, so it outlasts a session. */
import * as z from "zod";
import { newId } from "../../lib/ids.ts";
import { realFolder } from "../../lib/paths.ts";
import type { ImagePart } from "../../protocol/conversation.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import type { Annotation, PageData } from "./schemas.ts";

const MAX_NOTES = 500;

export const WorkspaceParams = z.strictObject({
  sessionId: z.string().optional().describe("The notes are those of this session's workspace."),
  cwd: z.string().min(1).optional().describe("Or of this folder's. By default, the process's."),
});

export function workspaceOf({ store }: Services, { sessionId, cwd }: z.infer<typeof WorkspaceParams>) {
  const workingDirectory = realFolder(
    cwd ?? (sessionId === undefined ? "." : store.sessions.get(sessionId).workingDirectory),
  );
  return { workingDirectory, workspaceRoot: findWorkspace(workingDirectory).root };
}

export function annotationQueue({ store, notifiers, redactor }: Services) {
  const { sql } = store;
  const select = (where: string, value: string): Annotation[] =>
    sql
      .all<{ json: string }>(`SELECT json FROM annotations WHERE ${where} = ? ORDER BY rowid`, value)
      .map(({ json }) => JSON.parse(json));

  function get(annotationId: string): Annotation {
    const [note] = select("id", annotationId);
    if (!note) throw new XagentError("not_found", `There is no note ${annotationId}. annotations.list gives them.`);
    return note;
  }

  /** The notification tells an open inspector, in any process, that a pin has changed. */
  function change<T>(work: () => T): T {
    notifiers.events.notify();
    return store.transaction(work);
  }

  return {
    get,
    list: (workspaceRoot: string) => select("workspace_root", workspaceRoot),
    image: (annotationId: string): ImagePart | null =>
      JSON.parse(
        sql.get<{ image: string }>("SELECT image FROM annotations WHERE id = ?", annotationId)?.image ?? "null",
      ),

    add: (workspaceRoot: string, text: string, page: PageData, image: ImagePart | undefined) =>
      change(() => {
        const earlier = select("workspace_root", workspaceRoot);
        if (earlier.length >= MAX_NOTES)
          throw invalidRequest(`This workspace has ${MAX_NOTES} notes. Drop some first.`);
        const note: Annotation = {
          annotationId: newId("ann"),
          number: (earlier.at(-1)?.number ?? 0) + 1,
          workspaceRoot,
          text: redactor.maskOwn(text),
          ...redactor.redactDeep(page),
          status: "queued",
          reason: null,
          runId: null,
          hasScreenshot: !!image,
          createdAt: new Date().toISOString(),
        };
        sql.run(
          "INSERT INTO annotations VALUES (?, ?, ?, ?)",
          note.annotationId,
          workspaceRoot,
          JSON.stringify(note),
          JSON.stringify(image ?? null),
        );
        return note;
      }),

    update: (annotationId: string, fields: Partial<Pick<Annotation, "text" | "status" | "reason" | "runId">>) =>
      change(() => {
        const note = { ...get(annotationId), ...fields };
        sql.run("UPDATE annotations SET json = ? WHERE id = ?", redactor.maskOwn(JSON.stringify(note)), annotationId);
        return get(annotationId);
      }),

    remove: (annotationId: string) =>
      change(() => {
        const note = get(annotationId);
        sql.run("DELETE FROM annotations WHERE id = ?", annotationId);
        return note;
      }),
  };
}

/** A note with new text is a new request, so it is queued again. */
export const reworded = (text: string) => ({ text, status: "queued", reason: null }) as const;
