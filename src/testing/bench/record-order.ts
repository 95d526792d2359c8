/** `npm run record-order` notes which functions xagent calls as it starts, for the build to keep together. */
import { resolve } from "node:path";
import { buildExecutable, LAUNCH_ORDER } from "../../build/executable.ts";
import { AGENTS } from "./agents.ts";
import { setUp } from "./launches.ts";

const program = resolve("dist/xagent-recording");
const [xagent] = AGENTS;
if (!xagent) throw new Error("There is no agent to launch.");
await buildExecutable(program, { recordsOrder: true });

await using launches = await setUp({ ...xagent, program, env: { BUN_AOT_ORDER_OUT: resolve(LAUNCH_ORDER) } });
// Each launch replaces the file, and only the first in a home creates the store.
await launches.reply();
await launches.shell();
