/** A command's output on its way to the model: both ends in memory, and the whole in a file once it is too long. */

import { closeSync, fchmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { Folders } from "../../lib/files/folder.ts";
import type { Redactor } from "../../lib/redaction/redactor.ts";
import { head, tail } from "../../lib/text.ts";

/** More than any result shows of one end. */
const END_CHARS = 100_000;

/** The start of an escape sequence, or a return that a line feed may follow. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is looked for.
const UNFINISHED = /\x1b(\[[0-?]{0,64}|\][^\x07\x1b\n]{0,2048}\x1b?|[ -/])?$|\r$/;

/** Every JVM prints the options that the sandbox gives it. */
const OWN_JAVA_OPTIONS = /^Picked up JAVA_TOOL_OPTIONS: .*(-Dhttps\.proxyPort=|-XX:\+PerfDisableSharedMem).*\r?\n/gm;

export class Output {
  #unfinished = "";
  /** What may be the start of a credential. Masking comes before any cut, so that no half of one survives. */
  #held = "";
  #start = "";
  #end = "";
  #chars = 0;
  #file: SavedOutput | undefined;

  constructor(
    private readonly redactor: Redactor,
    private readonly saved: Pick<SavedOutputs, "open">,
    /** A terminal ends each line with a return too. */
    private readonly isTerminal = false,
  ) {}

  get isEmpty(): boolean {
    return this.#chars === 0;
  }

  /** Returns what it took in: the text without colour codes. */
  push(raw: string): string {
    const whole = this.#unfinished + raw;
    this.#unfinished = UNFINISHED.exec(whole)?.[0] ?? "";
    const finished = whole.slice(0, whole.length - this.#unfinished.length);
    const stripped = Bun.stripANSI(finished).replace(OWN_JAVA_OPTIONS, "");
    const piece = this.isTerminal ? stripped.replaceAll("\r\n", "\n") : stripped;
    const text = this.#held + piece;
    const safe = this.#beforeCredential(text);
    this.#held = text.slice(safe);
    this.#add(text.slice(0, safe));
    return piece;
  }

  /** All that came since it was last taken, within about `maxChars`. */
  take(maxChars: number, isLast: boolean): { text: string; savedTo?: string } {
    if (isLast) {
      this.#add(this.#held + Bun.stripANSI(this.#unfinished));
      [this.#held, this.#unfinished] = ["", ""];
    }
    const taken = this.#chars <= Math.min(maxChars, 2 * END_CHARS) ? { text: this.#end } : this.#cut(maxChars);
    this.#file?.close();
    [this.#start, this.#end, this.#chars, this.#file] = ["", "", 0, undefined];
    return taken;
  }

  #beforeCredential(text: string): number {
    const { credentials } = this.redactor;
    const straddles = (at: number, cut: number) =>
      credentials.some((own) => at + own.length > cut && own.startsWith(text.slice(at, at + own.length)));
    let cut = text.length;
    for (let at = cut - 1; at >= 0 && at > cut - (credentials[0]?.length ?? 0); at--) {
      if (text.length - at > END_CHARS) break;
      if (straddles(at, cut)) cut = at;
    }
    return cut;
  }

  #add(raw: string) {
    const text = this.redactor.maskOwn(raw);
    this.#chars += text.length;
    this.#end += text;
    this.#file?.append(text);
    if (this.#end.length <= 2 * END_CHARS) return;
    this.#save();
    this.#end = tail(this.#end, END_CHARS);
  }

  /** Until this is first called, `#end` is the whole. */
  #save(): SavedOutput {
    if (!this.#file) {
      this.#start = head(this.#end, END_CHARS);
      this.#file = this.saved.open();
      this.#file.append(this.#end);
    }
    return this.#file;
  }

  /** The end gets the larger share: that is where a build or a test run says what went wrong. */
  #cut(maxChars: number) {
    const file = this.#save();
    const room = Math.min(maxChars, END_CHARS);
    const [start, end] = [head(this.#start, Math.floor(room / 3)), tail(this.#end, Math.floor((room * 2) / 3))];
    const hint = file.howToRead(start.split("\n").length);
    const text = `${start}\n[… ${this.#chars - start.length - end.length} characters cut. ${hint} …]\n${end}`;
    return { text, savedTo: file.path };
  }
}

const MAX_MEGABYTES = 16;
const MAX_FILES = 16;

const nameOf = (count: number) => `${count}.txt`;

type SavedOutput = ReturnType<SavedOutputs["open"]>;

/** Files for output that is too long for a result. The model can read and grep them, and no command can write them. */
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

  open() {
    const count = ++this.#count;
    const path = join(this.folder, nameOf(count));
    let room = MAX_MEGABYTES << 20;
    let fd: number | undefined;
    let failure: string | undefined;
    const create = () => this.#create(count);
    return {
      path,
      /** Never throws: on a full disk only the saved copy is lost. */
      append(text: string) {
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
      /** For the model, which has seen the output up to `line`. */
      howToRead(line: number) {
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
