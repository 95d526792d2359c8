import { readFileSync } from "node:fs";
import { receive } from "../src/incidents.js";
import { flushOutbox } from "../src/outbox.js";
import { loadState, saveState } from "../src/state.js";

const state = loadState();
for (const line of readFileSync(0, "utf8").split("\n").filter(Boolean)) receive(state, JSON.parse(line), Date.now());
flushOutbox(state, Date.now());
saveState(state);
