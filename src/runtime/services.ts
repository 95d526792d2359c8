import type { Ending } from "../agent/budget.ts";
import { type Env, type Home, locateHome } from "../lib/home.ts";
import { readTextFile } from "../lib/json.ts";
import { Redactor } from "../lib/redaction/redactor.ts";
import { ownCredentials } from "../providers/keys.ts";
import { trustedPath } from "../sandbox/boundary/trusted-path.ts";
import { ChangeNotifier } from "../store/notifier.ts";
import { OwnerLock } from "../store/owner.ts";
import { openStore, type Store } from "../store/store.ts";
import { configPath, parseConfig, type UserConfig } from "./config.ts";
import type { Feature, Run } from "./feature.ts";
import type { UnsavedEnd } from "./settle.ts";

/** What one process shares between its runs and methods. Nothing touches the disk until it is used. */
export class Services {
  readonly home: Home;
  readonly owner: OwnerLock;
  /** `events` fires when an event is stored, and `control` when a run is told something: stop, a message, an answer. */
  readonly notifiers: { events: ChangeNotifier; control: ChangeNotifier };
  /** The runs that this process is driving. */
  readonly liveRuns = new Map<string, Run>();
  /** The evaluations and refinements that this process is driving, which go on between their runs. */
  readonly liveExperiments = new Map<string, { stop(ending: Ending): void }>();
  /** Runs that ended while the store could not take their end. It is written as soon as it can be. */
  readonly unsavedEnds = new Map<string, UnsavedEnd>();
  /** The message that the next one must wait for: see send.ts. */
  readonly lastSends = new Map<string, Promise<unknown>>();
  /** Warnings that are printed as the process ends. */
  readonly exitWarnings = new Set<string>();
  /** No terminal or caller waits for this process any more. */
  isDetached = false;
  isClosing = false;
  readonly #redactor = new Redactor();
  #config: { text: string; value: UserConfig } | undefined;
  #knowsCredentials = false;
  #store: Store | undefined;

  constructor(
    readonly features: readonly Feature[],
    readonly env: Env,
    accountState?: string,
  ) {
    this.home = locateHome(env, accountState);
    this.owner = new OwnerLock(this.home.stateDir);
    this.notifiers = {
      events: new ChangeNotifier(this.home.stateDir, "events"),
      control: new ChangeNotifier(this.home.stateDir, "control"),
    };
  }

  get store(): Store {
    this.#store ??= openStore(this.home.stateDir, (text) => this.redactor.maskOwn(text));
    return this.#store;
  }

  get redactor(): Redactor {
    try {
      if (!this.#knowsCredentials) this.learnCredentials();
    } catch {
      // A broken config stops runs from starting, and says so there. It need not stop old ones from being read.
    }
    return this.#redactor;
  }

  /** Each launch calls this, since an account may have been added meanwhile. */
  learnCredentials(config?: UserConfig) {
    this.#knowsCredentials = true;
    this.#redactor.learn(ownCredentials(config ?? this.userConfig(), this));
  }

  trustedPath(): string {
    return trustedPath(this);
  }

  /** Read anew each time, so that a long-lived process sees edits from its next run on. */
  userConfig(): UserConfig {
    const path = configPath(this.home);
    const text = readTextFile(path);
    if (this.#config?.text !== text) this.#config = { text, value: parseConfig(text, path, this.features) };
    return this.#config.value;
  }

  close() {
    this.notifiers.events.close();
    this.notifiers.control.close();
    this.owner.release();
    this.#store?.close();
  }
}
