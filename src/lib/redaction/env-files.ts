/** Which files count as .env files, and the new ones that commands have made. */
import { basename } from "node:path";

export const ENV_FILE = /^(\.env([.-].*)?|.+\.env|\.envrc(\..*)?|\.flaskenv|\.dev\.vars(\..*)?|\.npmrc)$/;
export const SAMPLES = ["example", "sample", "template", "dist", "defaults"];
const NOT_SETTINGS = new RegExp(`(^|[.-])(${SAMPLES.join("|")})([.-]|$)|\\.([cm]?[jt]s|md)$`);
/** A test suite may make them without end. */
const MAX_MADE = 200;

export const isEnvFile = (path: string) => ENV_FILE.test(basename(path)) && !NOT_SETTINGS.test(basename(path));

const made: string[] = [];

/** A set-up script writes one that no call names. */
export function noteMadeFile(path: string) {
  if (made.length < MAX_MADE && isEnvFile(path)) made.push(path);
}

export const takeMadeEnvFiles = () => made.splice(0);
