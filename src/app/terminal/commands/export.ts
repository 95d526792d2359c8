import { writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { extname, resolve } from "node:path";
import { messageOf } from "../../../lib/errors.ts";
import type { Deed } from "../command.ts";

const FORMATS = new Map([
  ["md", "markdown"],
  ["markdown", "markdown"],
  ["jsonl", "jsonl"],
  ["html", "html"],
] as const);

const formatOf = (word: string) => [...FORMATS].find(([name]) => name === word.toLowerCase())?.[1];

export const command: Deed = {
  async run({ client, session, note }, args) {
    const typed = args.replace(/^(["'])(.*)\1$/, "$2").replace(/^~(?=\/)/, homedir);
    const namesFile = typed !== "" && !formatOf(typed);
    const format = formatOf(namesFile ? extname(typed).slice(1) : typed || "md");
    if (!format) throw new Error("/export takes md, html or jsonl, or the name of a file that ends in one of them.");

    const { fileName, text } = await client.call("sessions.export", { sessionId: session.sessionId, format });
    const path = resolve(session.workingDirectory, namesFile ? typed : fileName);
    await writeFile(path, text, { flag: "wx", mode: 0o600 }).catch((error) => {
      const why = error.code === "EEXIST" ? `${path} already exists` : messageOf(error);
      throw new Error(`Nothing was written: ${why}. Name another file, as in /export notes.md`);
    });
    note(`Exported to ${path}`);
  },
};
