import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { buildSite } from "../src/build.js";

const { values } = parseArgs({ options: { posts: { type: "string", default: "posts" } } });

rmSync("public", { recursive: true, force: true });
for (const [address, content] of buildSite(values.posts)) {
  const file = join("public", address.replace(/\/$/, "/index.html"));
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}
