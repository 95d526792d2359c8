import { usageError } from "./command.ts";

export async function confirmed(message: string, { yes }: { yes?: boolean }): Promise<boolean> {
  if (yes) return true;
  if (!process.stdin.isTTY || !process.stderr.isTTY)
    throw usageError("There is no terminal to confirm in, so nothing was done. Add --yes to go ahead.");
  const { confirm } = await import("@clack/prompts");
  return (await confirm({ message, initialValue: false, output: process.stderr })) === true;
}
