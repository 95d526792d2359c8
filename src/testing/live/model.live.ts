/** Tests the one model that XAGENT_LIVE_MODEL names: `provider/id`, or an id at XAGENT_LIVE_URL. */
import { test } from "bun:test";
import * as z from "zod";
import { BUILT_IN } from "../../providers/built-in.ts";
import { wireTests } from "./wire-tests.ts";

const {
  XAGENT_LIVE_MODEL: id,
  XAGENT_LIVE_URL: baseUrl,
  XAGENT_LIVE_API: api,
  XAGENT_LIVE_KEY: key,
} = z
  .object({
    XAGENT_LIVE_MODEL: z.string().optional(),
    XAGENT_LIVE_URL: z.url().optional(),
    XAGENT_LIVE_API: z.enum(["anthropic", "responses", "chat"]).default("chat"),
    XAGENT_LIVE_KEY: z.string().optional(),
  })
  .parse(process.env);

if (!id) {
  test.skip("a model of your choice: set XAGENT_LIVE_MODEL", () => {});
} else if (baseUrl) {
  const providers = { live: { api, baseUrl, apiKeyEnv: key && "XAGENT_LIVE_KEY" } };
  wireTests({ model: `live/${id}`, providers, env: { XAGENT_LIVE_KEY: key }, maxOutput: 400 });
} else {
  const variables = BUILT_IN.flatMap(({ keyVariables, addressVariables = [] }) => [
    ...keyVariables,
    ...addressVariables.map(({ name }) => name),
  ]);
  const env = Object.fromEntries(variables.map((name) => [name, process.env[name]]));
  wireTests({ model: id, providers: {}, env, maxOutput: 4_000 });
}
