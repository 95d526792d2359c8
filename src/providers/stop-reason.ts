/** What a reply's reason for stopping means. Gateways pass on each other's words, so one list serves all three APIs. */
import { cutEnd } from "../lib/text.ts";
import type { Block } from "../protocol/conversation.ts";
import { modelRefusal } from "./failures.ts";
import { type Endpoint, ProviderError, type Reply } from "./model.ts";

const CALLED = /^(tool_(calls?|use)|function_call)$/i;
const ENDED =
  /^(stop(_sequence|_word|_token)?|end(_turn|_of_(turn|text))?|eos(_token)?|eot|completed?|finished|done)$/i;
const CUT = /^((model_)?length|max_((output_)?tokens|messages)|incomplete|steered|reasoning_deadline_exceeded)$/i;
const FILTERED = /content_filter|safety|sensitive|recitation|prohibited_content|blocklist|spii|guardrail/i;
const OVERFLOWED = /context_(window|length)_exceeded/i;
const MAX_REASON_CHARS = 200;

/** A reply may give several reasons, and the worst counts. One that is not known here is a failure. */
export function stopOf(reasons: string[], blocks: Block[], endpoint: Endpoint): Reply["stop"] {
  const given = (kind: RegExp) => reasons.find((reason) => kind.test(reason));
  const failed = (how: string) =>
    new ProviderError("provider_unreachable", `${endpoint.provider} ${how}. Try again, or use another model.`, {
      retryable: true,
    });

  if (reasons.includes("refusal")) throw modelRefusal(null);
  if (given(FILTERED)) throw modelRefusal(`a content filter stopped it: ${given(FILTERED)}`);
  if (given(OVERFLOWED)) {
    throw new ProviderError("context_overflow", `The reply filled the model's window. ${endpoint.advice.overflow}`);
  }
  if (given(CUT)) return "cut";
  if (reasons.includes("pause_turn")) return "paused";
  const unknown = reasons.filter((reason) => !ENDED.test(reason) && !CALLED.test(reason));
  if (unknown.length > 0)
    throw failed(`stopped the reply with the reason ${cutEnd(unknown.join(", "), MAX_REASON_CHARS)}`);
  // The other way round is common: many servers say `stop` beside calls.
  if (given(CALLED) && !blocks.some((block) => block.type === "call")) {
    throw failed("said that the model called a tool, but sent no call");
  }
  return "end";
}
