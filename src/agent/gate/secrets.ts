/** What the gate does about secrets that the model cannot see. */

import { MASK } from "../../lib/redaction/redactor.ts";
import { envFilesIn, learnSecrets } from "../../runtime/learn-secrets.ts";
import type { Run } from "../../runtime/run/run.ts";
import { type Effect, pathsOf } from "./effect.ts";

const envFilesOf = ({ command, reads }: Effect, { config }: Run) =>
  command ? envFilesIn(command, reads?.[0] ?? config.workingDirectory) : [];

export const learnSecretsOf = (effect: Effect, run: Run) =>
  learnSecrets(run.services, run.config.sandbox, [...pathsOf(effect), ...envFilesOf(effect, run)]);

/** The file tools check this on the bytes that they write. Of a command there is only its text. */
export function assertWritesNoMask(effect: Effect, run: Run) {
  if (effect.kind === "read" || !effect.command?.includes(MASK) || envFilesOf(effect, run).length === 0) return;
  throw new Error(
    `${MASK} stands for a secret that you cannot see, and this command could write it into a .env file. Match the line by its name, or copy it with grep.`,
  );
}

/** A project chooses what its .env file holds, and so could have any part of a command masked in an approval. */
export function assertShownWhole({ command = "" }: Effect, { services: { redactor } }: Run) {
  const isCode = (text: string) => /[\s;&|<>`$()'"]/.test(text) && !redactor.own.includes(text);
  if (!redactor.credentials.some((text) => isCode(text) && command.includes(text))) return;
  throw new Error(
    "This command spells out a secret value, so the person cannot be shown it. Read the value from its file or variable.",
  );
}
