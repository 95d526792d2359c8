import * as z from "zod";
import { ENV_ACCOUNT } from "../../providers/accounts.ts";

export const AccountName = z
  .string()
  .trim()
  .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.@-]{0,63}$/u, "must be one word of at most 64 letters, digits and _.@-")
  .refine((name) => name !== ENV_ACCOUNT, `"${ENV_ACCOUNT}" stands for the key in the environment; choose another`)
  .default("default");

export const SignInRecord = z.object({
  email: z.string().nullable(),
  allowsBackground: z.boolean().describe("Whether the user agreed that unattended runs may use it."),
  hasEnded: z.boolean().describe("It cannot be used until the user signs in again."),
});
