import { XagentError } from "../../protocol/errors.ts";
import type { Tty } from "./tty.ts";

export async function editFile(tty: Tty, path: string) {
  const editor = process.env.VISUAL?.trim() || process.env.EDITOR?.trim() || "vi";
  // As for git, the variable is a piece of shell, such as `code --wait`. The path is an argument and never part of it.
  const command = ["/bin/sh", "-c", `${editor} "$@"`, editor, path];
  const code = await tty.lend(
    (signal) => Bun.spawn(command, { signal, stdio: ["inherit", "inherit", "inherit"] }).exited,
  );
  if (code === 0) return;
  const cause = code === 127 ? "was not found. Name another in $VISUAL or $EDITOR" : `ended with code ${code}`;
  throw new XagentError("invalid_request", `The editor, ${editor}, ${cause}.`);
}
