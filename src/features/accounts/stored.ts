import * as z from "zod";
import { XagentError } from "../../protocol/errors.ts";
import type { Account } from "../../providers/account-files.ts";

export const AccountRef = z.strictObject({ provider: z.string().min(1), name: z.string().min(1) });
export type AccountRef = z.infer<typeof AccountRef>;

export function findStored(accounts: Account[], { provider, name }: AccountRef): Account {
  const siblings = accounts.filter((account) => account.provider === provider);
  const found = siblings.find((account) => account.name === name);
  if (found) return found;
  const known =
    siblings.length > 0
      ? `Choose from: ${siblings.map((account) => account.name).join(", ")}.`
      : "`xagent login` stores one.";
  throw new XagentError("not_found", `${provider} has no stored account "${name}". ${known}`);
}
