import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { faultOfReply } from "./unusable-reply.ts";

const TOOLS = ["read", "bash"];
const JSON_CALL = '{"name": "read", "arguments": {"path": "a.ts"}}';
const fenced = (code, language = "json") => `\`\`\`${language}\n${code}\n\`\`\``;

test.each([
  `I will look.\n<tool_call>\n${JSON_CALL}\n</tool_call>`,
  "<tool_call>\n<function=read>\n<parameter=path>a.ts</parameter>\n</function>\n</tool_call>",
  "<tool_call>bash\n<arg_key>command</arg_key><arg_value>ls</arg_value></tool_call> That should do it.",
  '<function_calls>\n<invoke name="read">\n<parameter name="path">a.ts</parameter>\n</invoke>\n</function_calls>',
  '<minimax:tool_call><invoke name="bash">',
  `[TOOL_CALLS][${JSON_CALL}]`,
  '[TOOL_CALLS]read[ARGS]{"path":"a.ts"}',
  '<|python_tag|>{"name": "bash", "parameters": {"command": "ls"}}',
  "<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{}",
  "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>{}",
  'commentary to=functions.read json{"path":"a.ts"}',
  '<tool_call>\n{"name": "read_file", "arguments": {}}\n</tool_call>',
  "<function=run_shell>\n<parameter=command>ls</parameter>",
  `<tool_call>{"arguments": {"command": "${"x ".repeat(200)}"}, "name": "bash"}</tool_call>`,
  `The <tool_call> tag is next.${" So.".repeat(60)}\n<tool_call>${JSON_CALL}</tool_call>`,
  '<｜DSML｜function_calls>\n<｜DSML｜invoke name="read">',
  '{"name": "bash", "arguments": {"command": "echo "hi""}}',
  `{"tool_calls":[{"function":${JSON_CALL}}]}`,
  JSON_CALL,
  `Let me read it.\n${JSON.stringify(JSON.parse(JSON_CALL), null, 2)}`,
  `Let me read it.\n\n${fenced(JSON_CALL)}\n`,
  `[{"type":"function","function":${JSON_CALL}}]`,
  fenced('print(read(path="a.ts"))', "tool_code"),
  fenced(`<tool_call>${JSON_CALL}</tool_call>`, "xml"),
])("%j is a call written as text", (text) => {
  expect(faultOfReply(text, TOOLS, false)?.reminder).toContain("as text");
});

test.each([
  "Qwen wraps each call in `<tool_call>`, and I read that in its template.",
  `The parser takes this:\n${fenced(`<tool_call>${JSON_CALL}</tool_call>`, "")}\nIt is fixed now.`,
  `A call looks like this:\n${fenced(JSON_CALL)}\nThe tests pass.`,
  `Add this to package.json:\n${fenced('{"name": "read", "version": "1.0.0"}')}`,
  '{"name": "deploy", "arguments": {}}',
  "The <tool_call> tag is now escaped.",
  "Text between <tool_call> and </tool_call> is now escaped when we read the log.",
  `Use this pod:\n${fenced('{"containers": [{"name": "bash", "args": ["-c", "true"]}]}')}`,
  `Add this profile:\n${fenced('{"name": "bash", "args": ["-l"]}')}`,
  `Its definition:\n${fenced('{"name": "read", "parameters": {"type": "object", "properties": {}}}')}`,
  `A recording:\n${fenced('{"turns": [{"calls": [{"name": "bash", "args": {"command": "ls"}}]}]}')}`,
])("%j is an answer", (text) => {
  expect(faultOfReply(text, TOOLS, false)).toBeUndefined();
});

test("JSON that a schema asked for is an answer, and so is anything from a model with no tools", () => {
  expect([faultOfReply(JSON_CALL, TOOLS, true), faultOfReply(JSON_CALL, [], false)]).toEqual([undefined, undefined]);
});

test("markup that is quoted as code is never taken for a call", () => {
  const markup = fc.constantFrom("<tool_call>read", "[TOOL_CALLS]bash", JSON_CALL);
  fc.assert(
    fc.property(fc.lorem(), markup, fc.boolean(), (words, quoted, isInline) => {
      const text = `${words}\n${isInline ? `\`${quoted}\`` : fenced(quoted)}\n${words}.`;
      return faultOfReply(text, TOOLS, false) === undefined;
    }),
    { seed: 19 },
  );
});

test("reasoning that only a closing tag marks is no answer", () => {
  expect(faultOfReply("Let me see.</think>\n", TOOLS, false)?.reminder).toContain("no text");
});

test.each([["```a\n"], ["a", "```"], ["`"], ["<a"], ["<tool_call> is "], ["\n["]])(
  "a huge reply of %j is judged",
  (piece, start = "") => {
    expect(faultOfReply(start + piece.repeat(300_000), TOOLS, false)).toBeUndefined();
  },
);
