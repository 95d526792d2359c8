import {
  INTERNAL_ERROR,
  isJSONRPCRequest,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import type { Services } from "../../runtime/services.ts";
import { bearerOf } from "./bearer.ts";
import { boundedFetch } from "./bounded-fetch.ts";
import { type HttpSpec, hasOwnKey } from "./spec.ts";

/** The SDK follows a redirect only within the origin, so headers and tokens go nowhere else. */
export function httpTransport(spec: HttpSpec, services: Services, onFault: (why: string) => void) {
  const options = {
    requestInit: { headers: spec.headers },
    fetch: boundedFetch(onFault),
    ...(!hasOwnKey(spec) && { authProvider: bearerOf(spec, services) }),
  };
  const url = new URL(spec.url);
  return spec.transport === "sse" ? new SSEClientTransport(url, options) : new HttpTransport(url, options);
}

/** The SDK leaves a request whose stream has ended to wait for its timeout. It ignores a second answer. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>) {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    const error = { code: INTERNAL_ERROR, message: "The connection ended before the answer came." };
    const onRequestStreamEnd = () => {
      options?.onRequestStreamEnd?.();
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}
