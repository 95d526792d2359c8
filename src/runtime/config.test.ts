import { afterAll, expect, mock, test } from "bun:test";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import * as z from "zod";
import { parseJson, readTextFile } from "../lib/json.ts";
import { configKey, parseConfig } from "./config.ts";

const dir = mkdtempSync(join(tmpdir(), "xagent-config-"));
afterAll(() => rmSync(dir, { recursive: true }));

function read(content, features = []) {
  const path = join(dir, "config.json");
  writeFileSync(path, content);
  return parseConfig(readTextFile(path), path, features);
}

test("a BOM, CRLF, comments and trailing commas change nothing", () => {
  expect(read('\ufeff// mine\r\n{\r\n  "model": " openai/o3 ", /* x */\r\n}\r\n// end')).toEqual(
    read('{"model":"openai/o3"}'),
  );
  expect(read("// nothing yet")).toEqual(read("{}"));
});

test("a key is known only while a feature declares it, and its schema is made only if the file has it", () => {
  const makeSchema = mock(() => z.int());
  const size = configKey("size", makeSchema);
  const features = [{ configKeys: [size] }];
  expect(size.read(read("{}", features))).toBeUndefined();
  expect(makeSchema).not.toHaveBeenCalled();
  expect(size.read(read('{"size": 3}', features))).toBe(3);
  expect(() => read('{"size": "big"}', features)).toThrow("size: Invalid input");
  expect(() => read('{"size": 3}')).toThrow('unknown key "size"');
});

test.each([
  [`{"model": ${"[".repeat(64)}${"]".repeat(64)}}`, "nested more than 64 levels"],
  ['{"modle": "a/b"}', 'unknown key "modle" (known: model, fallbackModels, effort'],
  ['{"model": "lab/"}', "model: must be provider/id"],
  ['{"providers": {"groq": {"body": {"messages": []}}}}', "providers.groq.body: must not set messages"],
  ['{"providers": {"groq": {"headers": {"a": "b\\nc: d"}}}}', "headers.a: must be one line"],
  ['{"permission": "yolo"}', 'permission: Invalid option: expected one of "ask"|"auto"|"full"'],
  ['{"providers": {"lab": {"api": "chat"}}}', "providers.lab.baseUrl: is needed"],
  ['{"providers": {"lab": {"baseUrl": "localhost:8080"}}}', "providers.lab.baseUrl: must be a URL"],
  ['{"providers": {"lab": {"baseUrl": "http://box/v1/chat/completions"}}}', "must stop before the method"],
  ['{"providers": {"openai": {"apiKeyEnv": "sk-abc"}}}', "name of an environment variable, not the key"],
  ['{"providers": {"replay": {"baseUrl": "http://box"}}}', "providers.replay: the name must"],
  ['{"models": {"qwen": {"contextWindow": 9000}}}', "models.qwen: must be provider/id"],
  ['{"sandbox": {"writable": ["build"]}}', "sandbox.writable.0: must be an absolute path"],
  ['{\n"effort": "low"\n"model": "a/b"\n}', 'line 3 is not valid JSON (expected ",")'],
  ['{"plan": {}\n},\n"sandbox": {"network": false}\n}', "line 3 is not valid JSON"],
  ['{}\n{"sandbox": {"network": false}}', "line 2 is not valid JSON"],
  ['{},{"sandbox": {"network": false}}', "more after the closing brace"],
  ['{}]\n"sandbox": {"network": false}}', "config.json: "],
  ['{"plan": {"shell": true}', "ends too early"],
  [Buffer.from("\ufeff{}", "utf16le"), "UTF-8"],
  [Buffer.from('{"sandbox": {"hide": ["~/privé"]}}', "latin1"), "not UTF-8"],
  ["[".repeat(1_000_000), "config.json: "],
  [" ".repeat(4_000_001), "at most 4 MB"],
])("wrong config %# names the file and the fault", (content, fault) => {
  expect(() => read(content)).toThrow(join(dir, "config.json"));
  expect(() => read(content)).toThrow(fault);
});

test("a syntax error is placed on its line, wherever that is", () => {
  const property = fc.property(fc.dictionary(fc.string(), fc.jsonValue()), fc.nat(), (value, place) => {
    const lines = JSON.stringify(value, null, 1).split("\n");
    const at = place % lines.length;
    expect(parseJson(lines.join("\n"), "f")).toEqual(JSON.parse(lines.join("\n")));
    expect(() => parseJson(lines.toSpliced(at, 0, "oops").join("\n"), "f")).toThrow(`f: line ${at + 1} `);
  });
  return fc.assert(property, { seed: 1 });
});
