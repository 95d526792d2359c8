import * as z from "zod";
import { OWN } from "../../agent/tool.ts";
import { ShortName } from "../../protocol/content.ts";
import { defineTool } from "../../runtime/tool.ts";

export const sessionNameTool = defineTool({
  name: "session_name",
  details: "Gives the session the name that `/resume` and `xagent sessions` show.",
  description: "Name this conversation in at most six words. Call it once, beside your first other calls, never alone.",
  input: z.object({ name: ShortName }),
  describe: ({ name }) => ({ kind: "status", verb: "Session name", subject: name }),
  effect: () => OWN,
  run({ name }, { run }) {
    const { store, redactor } = run.services;
    store.sessions.rename(run.sessionId, redactor.redactDeep(name));
    return { text: "Named.", details: { name } };
  },
});
