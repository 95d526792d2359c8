import { appendFileSync } from "node:fs";

export const audit = (now, text) => appendFileSync("var/audit.log", `${new Date(now).toISOString()} ${text}\n`);
