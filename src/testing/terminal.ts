/** The compiled binary in a real PTY, read through a headless xterm. */
import { UnicodeGraphemesAddon } from "@xterm/addon-unicode-graphemes";
import { Terminal } from "@xterm/headless";
import type { App } from "./app.ts";
import { XAGENT } from "./process.ts";
import { SCHEMES, screenshot } from "./screenshot.ts";

export const SIZES = [
  [40, 20],
  [60, 24],
  [80, 24],
  [120, 40],
] as const;

const KEYS = {
  enter: "\r",
  escape: "\x1b[27u",
  tab: "\t",
  space: " ",
  backspace: "\x7f",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  home: "\x1b[H",
  end: "\x1b[F",
  pageUp: "\x1b[5~",
  pageDown: "\x1b[6~",
  "shift+tab": "\x1b[Z",
  "shift+enter": "\x1b[13;2u",
  "shift+up": "\x1b[1;2A",
  "shift+down": "\x1b[1;2B",
  "shift+right": "\x1b[1;2C",
  "shift+left": "\x1b[1;2D",
  "ctrl+home": "\x1b[1;5H",
  "ctrl+end": "\x1b[1;5F",
};
type Key = keyof typeof KEYS | `ctrl+${string}`;

/** Only so that a test that is stuck shows its screen before the runner gives up on it. */
const TIMEOUT_MS = 30_000;

export interface TerminalOptions {
  args?: string[];
  size?: readonly [columns: number, rows: number];
  scheme?: keyof typeof SCHEMES;
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Run in place of the binary, such as a shell that will start it. */
  command?: string[];
}

/** Starts it and returns at once. `openTerminal` also waits until it is ready. */
export function spawnTerminal(app: Pick<App, "repo" | "env">, options: TerminalOptions = {}) {
  const { args = [], size: [cols, rows] = [80, 24], scheme = "dark", command = [XAGENT, ...args] } = options;
  const xterm = new Terminal({ cols, rows, allowProposedApi: true });
  xterm.loadAddon(new UnicodeGraphemesAddon());
  const decoder = new TextDecoder();
  const watchers = new Set<() => void>();
  const copied: string[] = [];
  let raw = "";

  // Given as options, the PTY becomes the child's controlling terminal, which is what sends SIGWINCH and SIGHUP.
  const terminal: Bun.TerminalOptions = {
    cols,
    rows,
    data(_pty, bytes) {
      const text = decoder.decode(bytes, { stream: true });
      raw += text;
      xterm.write(text, () => {
        if (!xterm.modes.synchronizedOutputMode) for (const look of watchers) look();
      });
    },
  };
  const type = (text: string) => void (pty.closed || pty.write(text));
  xterm.onData(type);
  xterm.parser.registerOscHandler(11, () => {
    type(`\x1b]11;rgb:${SCHEMES[scheme].background.slice(1).match(/../g)?.join("/")}\x07`);
    return true;
  });
  xterm.parser.registerOscHandler(52, (data) => copied.push(Buffer.from(data.slice(2), "base64").toString()) > 0);
  const child = Bun.spawn(command, {
    cwd: options.cwd ?? app.repo,
    env: { ...app.env, TERM: "xterm-256color", COLORTERM: "truecolor", ...options.env },
    terminal,
  });
  const pty = child.terminal as Bun.Terminal;

  const lines = () => {
    const buffer = xterm.buffer.active;
    return Array.from({ length: xterm.rows }, (_, row) =>
      (buffer.getLine(buffer.baseY + row)?.translateToString(true) ?? "").trimEnd(),
    );
  };
  const text = () => lines().join("\n");
  const shows = (wanted: string | RegExp) =>
    typeof wanted === "string" ? text().includes(wanted) : wanted.test(text());

  /** Resolves with the screen, at the first whole frame that has the text or passes the test. */
  function until(wanted: string | RegExp | ((screen: string) => unknown)): Promise<string> {
    const failure = new Error();
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        failure.message = `The screen never showed ${wanted}:\n${text()}`;
        reject(failure);
      }, TIMEOUT_MS);
      const look = () => {
        if (!(typeof wanted === "function" ? wanted(text()) : shows(wanted))) return;
        watchers.delete(look);
        clearTimeout(timer);
        resolve(text());
      };
      watchers.add(look);
      if (!xterm.modes.synchronizedOutputMode) look();
    });
  }

  /** Where the text first stands, counted from 0. */
  function find(wanted: string) {
    const row = lines().findIndex((line) => line.includes(wanted));
    const line = lines()[row];
    if (line === undefined) throw new Error(`The screen does not show ${wanted}:\n${text()}`);
    return { row, column: Bun.stringWidth(line.slice(0, line.indexOf(wanted))) };
  }
  type Place = ReturnType<typeof find>;
  const mouse = (button: number, { column, row }: Place, end = "M") =>
    type(`\x1b[<${button};${column + 1};${row + 1}${end}`);
  const press = (...keys: Key[]) =>
    type(keys.map((key) => KEYS[key as keyof typeof KEYS] ?? String.fromCharCode(key.charCodeAt(5) & 31)).join(""));

  return {
    child,
    pty,
    xterm,
    /** What was put on the clipboard. */
    copied,
    /** Every byte that the program has written. */
    raw: () => raw,
    lines,
    text,
    until,
    untilGone: (unwanted: string | RegExp) => until(() => !shows(unwanted)),
    find,
    /** The first cell of that text, for its colour and style. */
    cell(wanted: string) {
      const { row, column } = find(wanted);
      return xterm.buffer.active.getLine(xterm.buffer.active.baseY + row)?.getCell(column);
    },
    type,
    press,
    paste: (pasted: string) => type(`\x1b[200~${pasted}\x1b[201~`),
    /** Types a line and presses Enter. */
    send: (line: string) => type(`${line}\r`),
    click(wanted: string) {
      mouse(0, find(wanted));
      mouse(0, find(wanted), "m");
    },
    hover: (wanted: string) => mouse(35, find(wanted)),
    wheel: (direction: "up" | "down", at: Place = { row: 0, column: 0 }) => mouse(direction === "up" ? 64 : 65, at),
    drag(from: Place, to: Place) {
      mouse(0, from);
      mouse(32, to);
      mouse(0, to, "m");
    },
    resize(columns: number, height: number) {
      xterm.resize(columns, height);
      pty.resize(columns, height);
    },
    /** Writes a PNG of the screen. */
    screenshot: (path: string) => screenshot(xterm, scheme, path),
    async [Symbol.asyncDispose]() {
      // The whole group, since the terminal is a child of the process that was started.
      if (child.exitCode === null && child.signalCode === null) Bun.spawnSync(["sh", "-c", `kill -KILL -${child.pid}`]);
      child.kill("SIGKILL");
      await child.exited;
      pty.close();
    },
  };
}
export type TerminalDriver = ReturnType<typeof spawnTerminal>;

/** Resolves when the status line shows a mode, which is when the session is on screen. */
export async function openTerminal(app: Pick<App, "repo" | "env">, options?: TerminalOptions) {
  const terminal = spawnTerminal(app, options);
  await terminal.until(/\b(ask|auto|plan|full)\b|sign in/i);
  return terminal;
}

/** Resolves when the dock shows that text and takes Enter, which it does only after a moment with no keys. */
export const untilCard = (terminal: TerminalDriver, text: string) =>
  terminal.until((screen) => screen.includes(text) && /^ {2}enter (?!to )\w+.*\n/m.test(screen));

/** Resolves when the text shows and no run is live, so that the next message starts a run rather than steers one. */
export const untilSettled = (terminal: TerminalDriver, text: string) =>
  terminal.until((screen) => screen.includes(text) && !/esc interrupts|Type to steer/.test(screen));
