/** Files that hold output too long for a result, where the model's read and grep reach them and no command writes. */
import { closeSync, fchmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { Folders } from "../../lib/files/folder.ts";

const MAX_MEGABYTES = 16;
const MAX_FILES = 16;

const nameOf = (count: number) => `${count}.txt`;

export interface SavedOutput {
  path: string;
  /** Never throws: a full disk costs the saved copy, not the command. */
  append(text: string): void;
  /** For the model, which has seen the output up to `line`. */
  wayToIt(line: number): string;
  close(): void;
}

export class SavedOutputs {
  #count = 0;

  constructor(private readonly folder: string) {}

  /** No link is followed: with /tmp in sandbox.writable, a command could have swapped the folder for one. */
  #create(count: number): number {
    using folders = new Folders();
    const folder = folders.reach(this.folder);
    if (folder.entry(nameOf(count - MAX_FILES))) folder.removeFile(nameOf(count - MAX_FILES));
    const fd = folder.createFile(nameOf(count));
    fchmodSync(fd, 0o600);
    return fd;
  }

  open(): SavedOutput {
    const count = ++this.#count;
    const path = join(this.folder, nameOf(count));
    let room = MAX_MEGABYTES << 20;
    let fd: number | undefined;
    let failure: string | undefined;
    const create = () => this.#create(count);
    return {
      path,
      append(text) {
        if (room < 0 || failure) return;
        const bytes = Buffer.from(text);
        try {
          fd ??= create();
          writeFileSync(fd, bytes.subarray(0, room));
        } catch (error) {
          failure = messageOf(error);
        }
        room -= bytes.length;
      },
      wayToIt(line) {
        if (failure) return `It could not be saved (${failure}), so run a command that prints less.`;
        const part = room < 0 ? `The first ${MAX_MEGABYTES} MB of the output are` : "The whole output is";
        return `${part} in ${path}: grep it, or read it from offset ${line}.`;
      },
      close() {
        if (fd !== undefined) closeSync(fd);
      },
    };
  }
}
