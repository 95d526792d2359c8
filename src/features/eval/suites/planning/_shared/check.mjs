import { readFileSync } from "node:fs";
import { judge } from "./judge.mjs";

const { XAGENT_TASK, XAGENT_RUN } = process.env;
const faults = await judge(XAGENT_TASK, process.cwd(), JSON.parse(readFileSync(`${XAGENT_RUN}/run.json`, "utf8")));
for (const { kind, detail } of faults) console.log(`${kind}: ${detail}`);
process.exitCode = faults.length > 0 ? 1 : 0;
