/** Takes over the tty and restores it, also after a crash. */
import { copyToSystem } from "../../ui/desktop.ts";
import { CHOSEN_SCHEME, theme, useScheme } from "../../ui/terminal/theme.ts";
import {
  getKeybindings,
  isKeyRelease,
  matchesKey,
  ProcessTerminal,
  setCapabilities,
  TuiAltScreen,
} from "../../ui/terminal/tui.ts";
import { PasteDetector } from "./paste.ts";

const SAVE_TITLE = "\x1b[22;0t";
/** A terminal that cannot save a title gets an empty one, and shows its default. */
const RESTORE_TITLE = "\x1b]0;\x07\x1b[23;0t";

export const LATE_SIGNAL_MS = 500;
const FOREGROUND_POLL_MS = 100;
const FOCUS_REPORTS: Record<string, boolean> = { "\x1b[I": true, "\x1b[O": false };

/** Sees each key before pi-tui's viewport does. */
class Keyboard extends ProcessTerminal {
  /** Until the app is there, Ctrl+C does what it does outside raw mode. */
  takes = (data: string): boolean => matchesKey(data, "ctrl+c") && process.kill(process.pid, "SIGINT");
  findsPastes = () => true;
  showsCard = () => false;
  onFocus = () => {};
  onSuspend = () => {};
  /** Undefined until the terminal has said. */
  hasFocus: boolean | undefined;
  lastKeyAt = 0;

  override start(onInput: (data: string) => void, onResize: () => void) {
    const handle = (data: string) => {
      if (Object.hasOwn(FOCUS_REPORTS, data)) this.hasFocus = FOCUS_REPORTS[data];
      if (data === "\x1b[I") this.onFocus();
      if (!data.startsWith("\x1b")) this.lastKeyAt = performance.now();
      if (matchesKey(data, "ctrl+z") && !isKeyRelease(data)) this.onSuspend();
      else if (!this.takes(data)) onInput(data);
    };
    const pastes = new PasteDetector(handle, () => this.showsCard());
    super.start((data) => (this.findsPastes() ? pastes.push(data) : pastes.pass(data)), onResize);
  }
}

export class Tty {
  readonly keyboard = new Keyboard();
  readonly tui = new TuiAltScreen(this.keyboard, true, undefined, {
    wheelScrollLines: "auto",
    scrollToEndIndicator: () => theme.inverse(theme.blue(" ↓ ctrl+end for the latest ")),
    copySelection: async (text) => {
      this.copy(text);
      return true;
    },
  });
  /** Resolves when the terminal has hung up, which not every one says with a signal. */
  readonly gone = new Promise<void>((resolve) => {
    process.stdin.on("end", resolve).on("error", () => resolve());
    process.stdout.on("error", () => resolve());
  });
  readonly #closing = new AbortController();
  #stopWatchdog: (() => void) | undefined;
  #loan: Promise<unknown> | undefined;
  #title = "";
  #returnedAt = -Infinity;
  #asking: Promise<unknown> | undefined;

  constructor() {
    // A link could hide where it leads, so its address is written out. This also saves asking tmux what it can do.
    setCapabilities({ images: null, hyperlinks: false, trueColor: false });
    // Its search sees only the lines that are mounted.
    getKeybindings().setUserBindings({ "tui.altScreen.search": [] });
    process.on("exit", () => this.#release());
    process.on("SIGQUIT", () => this.isLent || process.exit(131));
    this.keyboard.onSuspend = () => this.#stopJob();
    this.tui.setSuspendSignalHandler(() => this.#stopJob());
  }

  get isHeld() {
    return this.#stopWatchdog !== undefined;
  }

  /** Also just afterwards, since the Ctrl+C that ended the borrower may be heard of later than its end. */
  get isLent() {
    return this.#loan !== undefined || performance.now() - this.#returnedAt < LATE_SIGNAL_MS;
  }

  take() {
    if (this.#closing.signal.aborted) return;
    this.tui.start();
    this.tui.renderNow();
    this.keyboard.write(SAVE_TITLE);
    if (this.#title) this.keyboard.setTitle(this.#title);
    this.#stopWatchdog = startWatchdog();
  }

  /** While another program has the tty, the title is only remembered. */
  setTitle(title: string) {
    if (this.isHeld && title !== this.#title) this.keyboard.setTitle(title);
    this.#title = title;
  }

  #release() {
    if (!this.#stopWatchdog) return;
    this.#stopWatchdog();
    this.#stopWatchdog = undefined;
    this.keyboard.write(RESTORE_TITLE);
    this.tui.stop({ preserveScreen: true });
  }

  /** For good. */
  async close() {
    this.#closing.abort();
    // Otherwise the terminal's answers, and the release of the key that quit, would be typed at the shell.
    await Promise.allSettled([this.#loan, this.#asking]);
    if (this.keyboard.kittyProtocolActive) await this.keyboard.drainInput();
    this.#release();
  }

  async editFile(path: string) {
    const editor = process.env.VISUAL?.trim() || process.env.EDITOR?.trim() || "vi";
    // As for git, the variable is a piece of shell, such as `code --wait`. The path is an argument and never part of it.
    const command = ["/bin/sh", "-c", `${editor} "$@"`, editor, path];
    const code = await this.#lend(
      (signal) => Bun.spawn(command, { signal, stdio: ["inherit", "inherit", "inherit"] }).exited,
    );
    if (code === 0) return;
    const cause = code === 127 ? "was not found. Name another in $VISUAL or $EDITOR" : `ended with code ${code}`;
    throw new Error(`The editor, ${editor}, ${cause}.`);
  }

  /** Gives the tty to another program. `closing` aborts if the program has to end meanwhile. It then waits for `work`. */
  async #lend<T>(work: (closing: AbortSignal) => Promise<T>): Promise<T> {
    this.#release();
    const loan = Promise.try(work, this.#closing.signal);
    this.#loan = loan;
    try {
      return await loan;
    } finally {
      this.#loan = undefined;
      this.take();
      this.#returnedAt = performance.now();
    }
  }

  /** What Ctrl+Z does outside raw mode. The signal is delivered before `kill` returns, so the next line runs later. */
  #stopJob() {
    if (!this.isHeld) return;
    this.#release();
    process.kill(0, "SIGTSTP");
    void this.#takeInForeground();
  }

  /** `bg` and `kill` also continue a job, but the tty stays the shell's. A later `fg` sends no signal, so this polls. */
  async #takeInForeground() {
    const { isBackgroundJob } = await import("./background.ts");
    while (isBackgroundJob() && !this.#closing.signal.aborted) await Bun.sleep(FOREGROUND_POLL_MS);
    this.take();
  }

  /** Follows the terminal's background, now and when it changes. */
  followScheme() {
    if (CHOSEN_SCHEME) return;
    const apply = ({ background }: { background?: { r: number; g: number; b: number } }) => {
      if (!background) return;
      const { r, g, b } = background;
      if (!useScheme(0.299 * r + 0.587 * g + 0.114 * b > 128 ? "light" : "dark")) return;
      this.tui.invalidate();
      this.tui.requestRender();
    };
    const ask = () => {
      this.#asking = this.tui.queryTerminalColors({ timeoutMs: 200, onLateReply: apply }).then(apply);
    };
    this.tui.onTerminalColorSchemeChange(ask);
    this.tui.setTerminalColorSchemeNotifications(true);
    ask();
  }

  copy(text: string) {
    copyToSystem(text);
    this.keyboard.write(`\x1b]52;c;${Buffer.from(text).toString("base64")}\x07`);
  }
}

// No code of ours runs after SIGKILL or a crash of Bun. So a small shell waits on a pipe, and if that closes
// before we have stopped the shell, it resets the terminal modes that we set.

const RESET_SEQUENCES = [
  "[?2026l", // synchronised output
  "[?1006l [?1004l [?1003l [?1002l [?1000l", // the mouse, and reports of focus
  "[?2004l [?2031l [<u [>4;0m", // bracketed paste, reports of the colour scheme, and both keyboard protocols
  "[0m [?7h [?1049l [?25h", // style, wrapping, the alternate screen and the cursor
].flatMap((codes) => codes.split(" ").map((code) => `\x1b${code}`));

/** Returns a function that stops it. */
function startWatchdog(): () => void {
  const command = [
    "/bin/sh",
    "-c",
    'read -r _ || printf %s "$1"',
    "xagent-watchdog",
    RESTORE_TITLE + RESET_SEQUENCES.join(""),
  ];
  // Detached, so that a signal to the whole job does not reach it.
  const shell = Bun.spawn(command, { stdio: ["pipe", "inherit", "ignore"], env: {}, cwd: "/", detached: true });
  shell.unref();
  return () => shell.kill("SIGKILL");
}
