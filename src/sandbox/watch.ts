/** Passes on what the supervisor tells of a command's changes to the features that want to know. */

import { noteMadeFile } from "../lib/redaction/secret-names.ts";
import type { Boundary } from "../protocol/run-config.ts";
import type { Services } from "../runtime/services.ts";
import { HardLinks } from "./hard-links.ts";
import { findSandbox } from "./platform/find.ts";
import { ALWAYS_REBUILT } from "./rebuilt.ts";
import type { FileChange, Watch } from "./supervision.ts";

/** A command, a hook, or a call of an external tool. */
export interface Work {
  /** Whether each of its changes will be told. */
  isSupervised: boolean;
  isHook?: boolean;
}

/** Dispose of it once the work has ended. Neither that nor `onChange` fails. */
export interface Watcher extends AsyncDisposable {
  /** `otherNames` are the hard links that a write or a mode reaches too. */
  onChange(change: FileChange, otherNames?: string[]): Promise<void>;
}

/** Whether the changes of a command or a program with that scope are told. */
export const isSupervised = async (scope: string, { env }: Services) =>
  scope === "read" || (scope === "workspace" && (await findSandbox(env)).supervises);

/** Also with nobody to tell, it keeps a write from reaching a hard link outside the workspace. */
export function watchFor(boundary: Boundary, onChange?: Watcher["onChange"]): Watch {
  const links = new HardLinks(boundary);
  return {
    skip: ALWAYS_REBUILT,
    async onChange(change) {
      const { kind, path, from } = change;
      if (kind === "create") links.noteCreated(path);
      if (kind === "create" || kind === "rename") noteMadeFile(path);
      if (from) links.noteRenamed(from, path);
      const names = kind === "write" || kind === "mode" ? await links.separate(path) : [];
      await onChange?.(change, names.slice(1));
    },
  };
}
