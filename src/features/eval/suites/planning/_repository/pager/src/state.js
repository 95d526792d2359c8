import { existsSync, readFileSync, writeFileSync } from "node:fs";

const FILE = "var/state.json";

export const emptyState = () => ({ incidents: {}, outbox: [] });

export const loadState = () => (existsSync(FILE) ? JSON.parse(readFileSync(FILE, "utf8")) : emptyState());

export const saveState = (state) => writeFileSync(FILE, JSON.stringify(state));
