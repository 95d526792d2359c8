import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { rank } from "./search.ts";
import { expand, parseSpec, secretsOf, trustedContent } from "./spec.ts";

const spec = (entry) => parseSpec("name", entry);

test.each([
  [{ serverUrl: "https://a.invalid/sse" }, { transport: "sse" }],
  [
    { type: "streamableHttp", url: " https://a.invalid/sse " },
    { transport: "http", url: "https://a.invalid/sse" },
  ],
  [
    { command: "a", args: [8080], env: { DEBUG: true } },
    { args: ["8080"], env: { DEBUG: "true" } },
  ],
  [{ command: "a", timeout: 60 }, { timeout: 60 }],
  [{ command: "a", timeout: 60_000 }, { timeout: 60 }],
  [{ command: "a", enabled: false }, { disabled: true }],
])("another agent's entry %j", (entry, understood) => {
  expect(spec(entry)).toMatchObject(understood);
});

test("variables are filled in once, and the missing ones named", () => {
  const args = ["{A}", "{env:A}", "{B:-b}", "{C}", "{toString}"].map((name) => `$${name}`);
  expect(expand(spec({ command: "$A", args }), { A: args[2] })).toMatchObject({
    spec: { command: "$A", args: [args[2], args[2], "b", "", ""] },
    missing: ["C", "toString"],
  });
});

test("two entries that would act differently are never shown alike", async () => {
  const word = fc
    .array(fc.constantFrom("a", " ", "\n", '"', "\\", "env ", ": "), { maxLength: 3 })
    .map((all) => all.join(""));
  const entry = fc.record(
    {
      command: fc.constant("a"),
      args: fc.array(word, { maxLength: 2 }),
      env: fc.dictionary(word, word, { maxKeys: 1 }),
      cwd: word,
    },
    { requiredKeys: ["command"] },
  );
  const seen = new Map();
  await fc.assert(
    fc.property(entry.map(spec), (one) => void expect(seen.getOrInsert(trustedContent(one), one)).toEqual(one)),
    { seed: 8, numRuns: 3_000 },
  );
});

test("secrets are told from settings", () => {
  const secrets = (entry) => secretsOf(spec(entry)).filter(Boolean);
  const env = {
    GITHUB_PAT: "one-1",
    DB_PASSWORD: "twotwotwotwo",
    POSTGRES_PASSWORD: "postgres",
    DATABASE_URL: "postgres://me:three@db/app",
    SERVICE: "a1b2c3d4e5f6a7b8c9d0e1",
    NODE_ENV: "production",
    AUTH_MODE: "interactive",
    GOOGLE_APPLICATION_CREDENTIALS: "/home/me/key.json",
    REGION: "eu-west-1",
  };
  const args = ["-y", "@acme/server@1.2.3", "--token=five", "--header", "Authorization: Bearer six", "-e", "API_KEY"];
  expect(secrets({ command: "npx", env, args })).toEqual([
    "one-1",
    "twotwotwotwo",
    "three",
    env.SERVICE,
    "five",
    "six",
  ]);
  const headers = { Authorization: "Bearer two", Accept: "application/json" };
  expect(secrets({ url: "https://a.invalid/mcp?apiKey=one&team=blue", headers })).toEqual(["one", "two"]);
});

test("a search prefers names, rare words, and an exact name", () => {
  const offers = Object.entries({
    get_issue_comments: "Get the comments of an issue",
    listIssues: "Everything in a project",
    get_issue: "Get one",
    close: "Close an issue, or 关闭问题",
  }).map(([name, description]) => ({ server: "tracker", kind: "tool", name, description }));
  const best = (query) => rank(query, offers)[0]?.name;
  expect(["list issues", "get_issue", "comment", "问题", "weather"].map(best)).toEqual([
    "listIssues",
    "get_issue",
    "get_issue_comments",
    "close",
    undefined,
  ]);
});
