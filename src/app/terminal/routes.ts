import { messageOf } from "../../lib/errors.ts";
import { BUILT_IN_COMMANDS, builtInRoute } from "../../protocol/built-in-commands.ts";
import type { Routes } from "../../protocol/routes.ts";
import type { TerminalContext } from "../../ui/terminal/context.ts";

/** Those that work whatever is installed or switched off. */
export const CORE_ROUTES: Routes = {
  commands: BUILT_IN_COMMANDS.filter(({ name, feature }) => !name.includes(":") && !feature).map(builtInRoute),
  problems: [],
  unavailable: {},
};

export const placeOf = ({ session }: TerminalContext) => ({
  cwd: session.workingDirectory,
  variant: session.settings.variant ?? undefined,
});

/** With a broken config there are still the core commands, which are the way to mend it. */
export const routesFor = (context: TerminalContext): Promise<Routes> =>
  context.client
    .call("commands.list", placeOf(context))
    .catch((error) => ({ ...CORE_ROUTES, problems: [{ problem: messageOf(error), path: null, owners: [] }] }));
