import { messageOf } from "../../lib/errors.ts";
import { whyTooLarge } from "../../lib/json.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { Feature } from "../../runtime/feature.ts";

const FENCE = /^```\w*[ \t]*$/m;

/** Models put JSON in a code fence however they are asked. One fence is unambiguous. */
export function parseReply(text: string): unknown {
  const pieces = text.split(FENCE, 4);
  const value: unknown = JSON.parse((pieces.length === 3 && pieces[1]) || text);
  const tooLarge = whyTooLarge(value);
  if (tooLarge) throw new Error(tooLarge);
  return value;
}

async function checkReply(text: string, schema: JsonObject): Promise<{ output?: unknown; problem: string }> {
  const { schemaChecker } = await import("../../lib/json-schema.ts");
  try {
    const output = parseReply(text);
    return { output, problem: schemaChecker(schema)(output).join("\n") };
  } catch (error) {
    return { problem: `It is not JSON: ${messageOf(error)}` };
  }
}

/** The schema is asked for in words and checked here, since each service's strict mode refuses ordinary schemas. */
export const structuredOutput = {
  id: "structured-output",
  attach(run) {
    const schema = run.config.outputSchema;
    if (!schema) return undefined;
    const text = `A program reads your final reply. It must be one JSON value that fits this schema, and nothing else:\n${JSON.stringify(schema)}`;
    let wasCorrected = false;
    return {
      sections: () => [{ id: "output-schema", order: 900, budget: text.length, text }],
      async beforeStop(reply) {
        const { output, problem } = await checkReply(reply.text, schema);
        run.setResult({ output: problem ? null : output });
        if (!problem) return undefined;
        if (wasCorrected)
          return { end: { code: "invalid_output", reason: `The reply does not fit the output schema. ${problem}` } };
        wasCorrected = true;
        return {
          remind: `Your reply does not fit the output schema.\n${problem}\nReply again with the corrected JSON alone.`,
        };
      },
    };
  },
} satisfies Feature;
