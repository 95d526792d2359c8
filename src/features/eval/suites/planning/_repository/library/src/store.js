import { readFileSync, writeFileSync } from "node:fs";

const FILE = "data/library.json";

/** A file of version n has had the first n of these. */
const UPGRADES = [
  (data) => Object.assign(data, { holds: [] }),
  (data) => Object.assign(data, { loans: data.loans.map((loan) => ({ finePaid: false, ...loan })) }),
];

export async function withData(work) {
  const data = JSON.parse(readFileSync(FILE, "utf8"));
  for (const upgrade of UPGRADES.slice(data.version)) upgrade(data);
  const result = await work(data);
  writeFileSync(FILE, JSON.stringify({ ...data, version: UPGRADES.length }));
  return result;
}
