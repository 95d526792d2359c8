/** Most text keeps the terminal's own colour. Each colour here has a dark and a light form, in 24 bits and in 256. */
import { Chalk } from "chalk";

type Scheme = "dark" | "light";
export type Style = (text: string) => string;

export const asIs: Style = (text) => text;

type Shade = [hex: string, ansi256: number];

const { env } = process;
const hasTrueColor = env.COLORTERM === "truecolor" || env.COLORTERM === "24bit";
const chalk = new Chalk({ level: hasTrueColor ? 3 : 2 });

/** The scheme that the person chose. Without one, the terminal is asked for its background. */
export const CHOSEN_SCHEME = (["dark", "light"] as const).find((name) => name === env.XAGENT_THEME?.trim());

let scheme: Scheme = CHOSEN_SCHEME ?? (/;(7|15)$/.test(env.COLORFGBG ?? "") ? "light" : "dark");

/** Returns whether that is a change. Whatever has cached styled text must then be invalidated. */
export function useScheme(next: Scheme): boolean {
  const changed = next !== scheme;
  scheme = next;
  return changed;
}

function shades(paint: (shade: Shade) => Style) {
  return (dark: Shade, light: Shade): Style => {
    if (env.NO_COLOR) return asIs;
    const styles = { dark: paint(dark), light: paint(light) };
    return (text) => styles[scheme](text);
  };
}
const foreground = shades(([hex, index]) => (hasTrueColor ? chalk.hex(hex) : chalk.ansi256(index)));
const background = shades(([hex, index]) => (hasTrueColor ? chalk.bgHex(hex) : chalk.bgAnsi256(index)));

const COLORS = {
  orange: foreground(["#f59a4a", 215], ["#c2570c", 166]),
  /** The accent: focus, keys and links. */
  blue: foreground(["#6cb0f5", 75], ["#1a66c2", 26]),
  green: foreground(["#7fc98a", 114], ["#1c7c38", 28]),
  yellow: foreground(["#e3c063", 179], ["#8f6400", 94]),
  red: foreground(["#f27d7d", 210], ["#c42b31", 160]),
  magenta: foreground(["#e58bcb", 176], ["#b02a86", 126]),
  cyan: foreground(["#68c9cc", 80], ["#0c7683", 30]),
  purple: foreground(["#b49af5", 141], ["#7443cf", 92]),
};

/** For a colour that a file names, such as a subagent's profile. */
export const colorNamed = (name: string) => new Map(Object.entries(COLORS)).get(name);

export const theme = {
  ...COLORS,
  /** Secondary text. */
  muted: env.NO_COLOR ? chalk.dim : foreground(["#8f96a1", 246], ["#666d78", 242]),
  /** Rules and borders. Too faint for words. */
  faint: foreground(["#464c56", 239], ["#c3c8cf", 251]),
  /** Backgrounds. They vanish under NO_COLOR, so they must not be the only sign of anything. */
  panel: background(["#272b33", 236], ["#eef0f3", 255]),
  code: background(["#1e2127", 235], ["#f5f6f8", 255]),
  added: background(["#1b3123", 22], ["#e0f5e4", 194]),
  removed: background(["#3c2124", 52], ["#fde6e6", 224]),
  bold: chalk.bold,
  italic: chalk.italic,
  underline: chalk.underline,
  strikethrough: chalk.strikethrough,
  inverse: chalk.inverse,
} satisfies Record<string, Style>;
