/** Where trials run: a few at a time, each in a folder of its own that the others cannot see. */
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Home, makePrivateFolder } from "../../../lib/home.ts";
import { realPath } from "../../../lib/paths.ts";
import type { Services } from "../../../runtime/services.ts";
import { makeTempFolder, type TempFolder } from "../../../sandbox/platform/temp-folder.ts";

/** Everything here is hidden from a trial but its own bench, whichever process put it there. */
export const trialsFolder = (home: Home) => makePrivateFolder(realPath(join(home.dir, "trials")));

export interface Bench {
  services: Services;
  signal: AbortSignal;
  folder: string;
  workspace: string;
}

export class Lab implements AsyncDisposable {
  readonly #folder: TempFolder;
  /**
   * Each bench stands in one of these. They exist from the start, because the sandbox hides what is there when a
   * command begins.
   */
  readonly #freeRooms: string[];
  readonly #waiting: ((room: string) => void)[] = [];

  constructor(
    readonly services: Services,
    readonly signal: AbortSignal,
    jobs: number,
  ) {
    this.#folder = makeTempFolder(trialsFolder(services.home));
    this.#freeRooms = Array.from({ length: jobs }, (_, room) => makePrivateFolder(join(this.#folder.path, `${room}`)));
  }

  /** Waits for its turn, in the order asked; `admit` may then refuse it by throwing. The bench is removed afterwards. */
  async atBench<T>(work: (bench: Bench) => Promise<T>, admit = () => {}): Promise<T> {
    const { services, signal } = this;
    const room = this.#freeRooms.pop() ?? (await new Promise<string>((resolve) => this.#waiting.push(resolve)));
    try {
      signal.throwIfAborted();
      admit();
      await using folder = makeTempFolder(room);
      const workspace = join(folder.path, "workspace");
      mkdirSync(workspace);
      return await work({ services, signal, folder: folder.path, workspace });
    } finally {
      const next = this.#waiting.shift();
      if (next) next(room);
      else this.#freeRooms.push(room);
    }
  }

  [Symbol.asyncDispose]() {
    return this.#folder[Symbol.asyncDispose]();
  }
}

/** As `Promise.all`, but it fails only once all have ended, so that nothing is left working in a lab that has closed. */
export async function allEnded<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
