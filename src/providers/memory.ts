/** What a service's errors have taught about one model on one account. It is kept in the store, for later runs too. */
import * as z from "zod";

/** Nothing is kept for good: balances, tiers and servers all change. */
const LIFETIMES = { "ten minutes": 600_000, "an hour": 3_600_000, "a week": 604_800_000, "a year": 31_536_000_000 };
export type Lifetime = keyof typeof LIFETIMES;

const Fact = z.object({ value: z.union([z.boolean(), z.number(), z.string()]), expiresAt: z.number() });
type Fact = z.infer<typeof Fact>;
export type Learned = Fact["value"];

/** Tells the user of something that was changed or assumed. */
export type OnNotice = (code: string, text: string) => void;

interface Settings {
  get(key: string): string | undefined;
  set(key: string, value: string): void;
}

export class ModelMemory {
  readonly #key: string;
  readonly #stored: Record<string, Fact>;
  /** They apply at once, but are stored only when a request with them has succeeded. */
  readonly #unsaved = new Map<string, Fact>();

  /** `identity` is all that tells this model and account from another. It may hold a secret, so only its hash is stored. */
  constructor(
    private readonly settings: Settings,
    identity: unknown[],
  ) {
    this.#key = `learned.${Bun.hash(JSON.stringify(identity)).toString(36)}`;
    this.#stored = this.#read();
  }

  get(name: string): Learned | undefined {
    const fact = this.#unsaved.get(name) ?? this.#stored[name];
    return fact && fact.expiresAt > Date.now() ? fact.value : undefined;
  }

  /** Returns a function that takes it back. */
  set(name: string, value: Learned, lifetime: Lifetime): () => void {
    const before = this.#unsaved.get(name);
    this.#unsaved.set(name, { value, expiresAt: Date.now() + LIFETIMES[lifetime] });
    return () => void (before ? this.#unsaved.set(name, before) : this.#unsaved.delete(name));
  }

  save() {
    if (this.#unsaved.size === 0) return;
    // It is read again, since another process may have added to it.
    Object.assign(this.#stored, this.#read(), Object.fromEntries(this.#unsaved));
    this.#unsaved.clear();
    try {
      this.settings.set(this.#key, JSON.stringify(this.#stored));
    } catch {
      // A reply must not be lost over this. The next run learns it again.
    }
  }

  #read(): Record<string, Fact> {
    try {
      const json = this.settings.get(this.#key);
      return json ? z.record(z.string(), Fact).parse(JSON.parse(json)) : {};
    } catch {
      return {};
    }
  }
}

/** Below this, the system prompt and the tools leave no room to work. */
export const MIN_WINDOW = 6_000;

/** A model's window, corrected by the one that its server has named in an error. */
export class KnownWindow {
  /** It includes the figure that was corrected, so the correction ends when the server or the catalogue gives a new one. */
  readonly #name: string;

  constructor(
    private readonly memory: ModelMemory,
    private readonly ref: string,
    private readonly given: { tokens: number; source: "config" | "known" | "guess" },
  ) {
    this.#name = `window instead of ${given.tokens}`;
  }

  get tokens(): number {
    const { tokens, source } = this.given;
    return source === "config" ? tokens : Number(this.memory.get(this.#name) ?? tokens);
  }

  announceGuess(onNotice: OnNotice) {
    if (this.given.source !== "guess" || this.memory.get("guess announced")) return;
    this.memory.set("guess announced", true, "a year");
    const text = `The context window of ${this.ref} is not known, so xagent assumes ${this.tokens} tokens.`;
    onNotice("window_guessed", `${text} ${this.#advice}`);
  }

  correct(tokens: number, lifetime: Lifetime, onNotice: OnNotice) {
    const { source } = this.given;
    // A window too small to work in would stop every run from starting, even after the user has raised it.
    if (source === "config" || tokens < MIN_WINDOW || tokens === this.tokens) return;
    if (tokens > this.tokens && source !== "guess") return;
    this.memory.set(this.#name, tokens, lifetime);
    this.memory.save();
    const text = `${this.ref} takes ${tokens} tokens in a request. That is remembered for ${lifetime}.`;
    onNotice("window_learned", `${text} ${this.#advice}`);
  }

  get #advice() {
    return `To change it, set models["${this.ref}"].contextWindow in config.json.`;
  }
}
