import type { Provider } from "../provider.ts";

/** OLLAMA_HOST is a URL, or a bare host with or without a port. */
function toBaseUrl(host: string): string {
  const bare = host.replace(/\/+$/, "").replace(/^:/, "127.0.0.1:");
  const root = bare.includes("://") ? bare : `http://${bare}${/:\d+$/.test(bare) ? "" : ":11434"}`;
  return root.endsWith("/v1") ? root : `${root}/v1`;
}

export const ollama: Provider = {
  name: "ollama",
  label: "Ollama",
  api: "chat",
  baseUrl: "http://127.0.0.1:11434/v1",
  addressVariable: { name: "OLLAMA_HOST", toBaseUrl },
  keyVariables: [],
  models: {},
};
