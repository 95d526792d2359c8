/** Teaches the redactor the secrets that commands can use: those of .env files, variables and package managers. */

import { existsSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Effect, pathsOf } from "../agent/tool.ts";
import { textOrEmpty } from "../lib/files/read.ts";
import { entriesIn, realPath } from "../lib/paths.ts";
import { ALWAYS_REBUILT } from "../lib/rebuilt.ts";
import { RANDOM, secretsIn, secretsInNetrc, secretsInPairs, secretsInSettings } from "../lib/redaction/find-secrets.ts";
import { MASK, type Secret } from "../lib/redaction/redactor.ts";
import { ENV_FILE, isEnvFile, SAMPLES, takeMadeEnvFiles } from "../lib/redaction/secret-names.ts";
import { pacer } from "../lib/wait.ts";
import type { Boundary } from "../protocol/run-config.ts";
import { CARGO_CREDENTIALS, NETRC, presentFiles, settingsFiles } from "../sandbox/boundary/registry-files.ts";
import { workspacesOf } from "../sandbox/git/workspace.ts";
import type { Run } from "./feature.ts";
import type { ProjectContext } from "./project.ts";
import type { Services } from "./services.ts";

const MAX_FILE_BYTES = 256_000;
/** The nearest come first. A file beyond these is found when a call names it. */
const MAX_FOLDERS = 20_000;
const SKIPPED = new Set([".git", ...ALWAYS_REBUILT]);

/** What a sample beside it holds too is published with the project. A random value there may be a careless copy. */
function secretsInEnvFile(text: string, path: string): Secret[] {
  const samples = SAMPLES.flatMap((word) => secretsInPairs(textOrEmpty(join(dirname(path), `.env.${word}`))));
  return secretsInPairs(text).filter(
    ({ value }) => RANDOM.test(value) || !samples.some((sample) => sample.value === value),
  );
}

function stampOf(path: string): string | undefined {
  if (!existsSync(path)) return undefined;
  const stats = statSync(path, { throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
}

class Sources {
  readonly #files = new Map<string, { find: typeof secretsInEnvFile; stamp?: string }>();
  readonly walked: Promise<void>;

  constructor(
    private readonly services: Services,
    boundary: Boundary,
  ) {
    const { env, redactor } = services;
    redactor.learnSecrets(Object.entries(env).flatMap(([name, value = ""]) => secretsIn(name, value.trim())));
    for (const path of [...settingsFiles(env), ...presentFiles(CARGO_CREDENTIALS, env)])
      this.#files.set(path, { find: secretsInSettings });
    for (const path of presentFiles(NETRC, env)) this.#files.set(path, { find: secretsInNetrc });
    this.walked = this.#walk(boundary);
  }

  async #walk(boundary: Boundary) {
    const pace = pacer();
    const folders = workspacesOf(boundary).map(({ root }) => root);
    for (const root of folders) this.add(join(root, ".env"));
    for (const folder of folders) {
      await pace();
      for (const entry of entriesIn(folder)) {
        const { name } = entry;
        if (!entry.isDirectory()) {
          if (ENV_FILE.test(name)) this.add(join(folder, name));
        } else if (!SKIPPED.has(name) && folders.length < MAX_FOLDERS) folders.push(`${folder}/${name}`);
      }
    }
  }

  add(path: string) {
    if (isEnvFile(path) && !this.#files.has(path)) this.#files.set(path, { find: secretsInEnvFile });
  }

  readChanged() {
    for (const [path, file] of this.#files) {
      const now = stampOf(path);
      if (!now || now === file.stamp) continue;
      file.stamp = now;
      this.services.redactor.learnSecrets(file.find(textOrEmpty(path).slice(0, MAX_FILE_BYTES), path));
    }
  }
}

const sourcesOf = ({ services, boundary }: ProjectContext) => new Sources(services, boundary);

/** Call before and after anything that may print a secret. `paths` are those that it names. */
export async function learnSecrets(project: ProjectContext, paths: string[] = []) {
  const known = project.once(sourcesOf);
  await known.walked;
  for (const path of [...paths, ...takeMadeEnvFiles()]) known.add(path);
  known.readChanged();
}

/** The .env files that a command names. */
const envFilesIn = (command: string, cwd: string) =>
  [...new Set(command.split(/[^\w./~@+-]+/).filter(isEnvFile))]
    .slice(0, 100)
    .map((word) => join(realPath(dirname(word), cwd), basename(word)));

const envFilesOf = ({ command, reads }: Effect, { config }: Run) =>
  command ? envFilesIn(command, reads?.[0] ?? config.workingDirectory) : [];

export const learnSecretsOf = (effect: Effect, run: Run) =>
  learnSecrets(run.project, [...pathsOf(effect), ...envFilesOf(effect, run)]);

/** The file tools check this on the bytes that they write. Of a command there is only its text. */
export function assertWritesNoMask(effect: Effect, run: Run) {
  if (effect.kind === "read" || !effect.command?.includes(MASK) || envFilesOf(effect, run).length === 0) return;
  throw new Error(
    `${MASK} stands for a secret that you cannot see, and this command could write it into a .env file. Match the line by its name, or copy it with grep.`,
  );
}
