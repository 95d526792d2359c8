/** How requests on a ChatGPT plan differ from those with an API key. Both go to the Responses API. */
import type { FunctionTool, NamespaceTool } from "openai/resources/responses/responses";
import { type Endpoint, ProviderError } from "./model.ts";

/** A plan takes function tools only inside a namespace, and each call in the history must name it. */
export const NAMESPACE = "xagent";

export const inNamespace = (tools: FunctionTool[]): NamespaceTool[] => [
  { type: "namespace", name: NAMESPACE, description: "The agent's tools.", tools },
];

const ERROR_CODE = /subscription_sharing_(\w+)/;

/** By its code alone, because one that comes in the middle of a stream has no status. */
export function planFailure(body: string, said: string, { advice }: Endpoint, retryAfterMs: number | undefined) {
  switch (ERROR_CODE.exec(body)?.[1]) {
    // It names no time at which the limit resets, so there is nothing to wait for.
    case "usage_limit_exceeded":
      return new ProviderError(
        "provider_rate_limit",
        `${said} The usage limit of your ChatGPT plan, or the share of it that xagent has, is reached. See Usage in ChatGPT's settings, or use an API key.`,
      );
    case "usage_unavailable":
    case "user_unavailable":
      return new ProviderError("provider_unreachable", `${said} Try again later.`, { retryable: true, retryAfterMs });
    case "user_not_eligible":
      return new ProviderError(
        "provider_auth",
        `${said} This ChatGPT plan or workspace cannot be used in other apps. Use an API key: \`xagent login openai\`.`,
      );
    case "invalid_user":
      return new ProviderError("provider_auth", `${said} ${advice.auth}`);
    case "route_not_supported":
    case "unsupported_capability":
      return new ProviderError(
        "provider_rejected",
        `${said} A ChatGPT plan does not cover this request. Choose a model from \`xagent models chatgpt\`, or use an API key.`,
      );
    default:
      return undefined;
  }
}
