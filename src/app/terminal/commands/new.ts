import type { Deed } from "../command.ts";

export const command: Deed = { run: (context) => context.openSession() };
