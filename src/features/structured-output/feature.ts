import { messageOf } from "../../lib/errors.ts";
import { whyTooLarge } from "../../lib/json.ts";
import type { Feature, StopVerdict } from "../../runtime/feature.ts";
import type { Run } from "../../runtime/run/run.ts";

const FENCE = /^```\w*[ \t]*$/m;

const corrected = new WeakSet<Run>();

/** Models put JSON in a code fence however they are asked. One fence is unambiguous. */
function parseReply(text: string): unknown {
  const pieces = text.split(FENCE, 4);
  const value: unknown = JSON.parse((pieces.length === 3 && pieces[1]) || text);
  const tooLarge = whyTooLarge(value);
  if (tooLarge) throw new Error(tooLarge);
  return value;
}

async function checkOutput(run: Run): Promise<StopVerdict | undefined> {
  if (!run.config.outputSchema) return undefined;
  const { schemaChecker } = await import("../../lib/json-schema.ts");
  let problem: string;
  try {
    const value = parseReply(run.text);
    problem = schemaChecker(run.config.outputSchema)(value).join("\n");
    run.output = problem ? null : value;
  } catch (error) {
    problem = `It is not JSON: ${messageOf(error)}`;
  }
  if (!problem) return undefined;
  if (corrected.has(run))
    return { end: { code: "invalid_output", reason: `The reply does not fit the output schema. ${problem}` } };
  corrected.add(run);
  return {
    remind: `Your reply does not fit the output schema.\n${problem}\nReply again with the corrected JSON alone.`,
  };
}

/** The schema is asked for in words and checked here, since each service's strict mode refuses ordinary schemas. */
export const structuredOutput = {
  id: "structured-output",
  sections({ config }) {
    if (!config.outputSchema) return [];
    const text = `A program reads your final reply. It must be one JSON value that fits this schema, and nothing else:\n${JSON.stringify(config.outputSchema)}`;
    return [{ id: "output-schema", order: 900, budget: text.length, text }];
  },
  beforeStop: checkOutput,
} satisfies Feature;
