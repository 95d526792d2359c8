/**
 * `npm run test:mcp`: every client scenario that the MCP project's conformance suite requires. Its name keeps it out of
 * `npm test`. ONLY=<pattern> picks scenarios.
 */
import { afterAll, describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { inOwnNetwork } from "../own-network.ts";

const VERSION = "0.2.0-alpha.12";
const REVISIONS = ["2025-11-25", "2026-07-28"];

/** Scenarios that pass only with a setting that xagent cannot supply by itself. They are run with that setting. */
const NEEDS_SETTING = {
  "auth/basic-cimd":
    "a local program cannot publish its metadata at an https address, so this passes only with oauth.clientMetadataUrl",
};

const folder = join(import.meta.dir, "../../../node_modules/.cache/mcp-conformance", VERSION);
const suite = join(folder, "node_modules/@modelcontextprotocol/conformance");

// It is 50 MB with its dependencies, so only those who run it install it.
if (!existsSync(join(folder, "installed"))) {
  mkdirSync(folder, { recursive: true });
  const dependencies = { "@modelcontextprotocol/conformance": VERSION };
  writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies }));
  await Bun.$`${process.execPath} install --ignore-scripts && touch installed`.cwd(folder);
}

// The suite's servers listen on every interface.
await inOwnNetwork(import.meta.path, () => {
  for (const revision of REVISIONS)
    describe(revision, () => {
      const listed = readFileSync(join(suite, `requirements/${revision}.yaml`), "utf8");
      const { client: scenarios } = Bun.YAML.parse(listed) as { client: string[] };
      const passed: string[] = [];

      test.each(scenarios)("%s", async (scenario) => {
        const client = `${process.execPath} ${join(import.meta.dir, "conformance-client.ts")}`;
        const { exitCode, stderr } =
          await Bun.$`${process.execPath} ${suite}/dist/index.js client --command ${client} --scenario ${scenario} --spec-version ${revision} --force`
            .cwd(folder)
            .quiet()
            .nothrow();
        expect(stderr.toString()).toContain("OVERALL: PASSED");
        expect(exitCode).toBe(0);
        passed.push(scenario);
      });

      afterAll(() => {
        console.log(`${revision}: ${passed.length} of ${scenarios.length} required client scenarios pass.`);
        for (const [scenario, why] of Object.entries(NEEDS_SETTING)) console.log(`  ${scenario}: ${why}.`);
      });
    });
});
