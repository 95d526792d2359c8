/** A scratch app whose model is the real one that the environment names. */
import * as z from "zod";
import { BUILT_IN } from "../../providers/built-in.ts";
import { openModel } from "../../providers/open-model.ts";
import { Services } from "../../runtime/services.ts";
import { type App, startApp } from "../app.ts";

const USAGE = `Name the model to test:
  XAGENT_LIVE_MODEL=provider/id     a built-in provider, with its usual key variable
  XAGENT_LIVE_MODEL=id XAGENT_LIVE_URL=http://127.0.0.1:8080/v1
                                    any server; XAGENT_LIVE_API and XAGENT_LIVE_KEY are optional`;

const Settings = z.object({
  XAGENT_LIVE_MODEL: z.string().min(1),
  XAGENT_LIVE_URL: z.url().optional(),
  XAGENT_LIVE_API: z.enum(["anthropic", "responses", "chat"]).default("chat"),
  XAGENT_LIVE_KEY: z.string().optional(),
});

const parsed = Settings.safeParse(process.env);
if (!parsed.success) throw new Error(`${z.prettifyError(parsed.error)}\n${USAGE}`);
const { XAGENT_LIVE_MODEL: id, XAGENT_LIVE_URL: baseUrl, XAGENT_LIVE_API: api, XAGENT_LIVE_KEY: key } = parsed.data;

/** A small model may never stop by itself. */
export const MAX_OUTPUT = baseUrl ? 400 : 4000;

export function startLiveApp(files: Record<string, string> = {}) {
  const model = baseUrl ? `live/${id}` : id;
  const variables = BUILT_IN.flatMap(({ keyVariables, addressVariables = [] }) => [
    ...keyVariables,
    ...addressVariables.map(({ name }) => name),
  ]);
  const usual = variables.flatMap((name) => (name ? [[name, process.env[name]]] : []));
  return startApp({
    files,
    env: { ...Object.fromEntries(usual), XAGENT_LIVE_KEY: key },
    config: {
      model,
      providers: baseUrl ? { live: { api, baseUrl, apiKeyEnv: key && "XAGENT_LIVE_KEY" } } : {},
      models: { [model]: { maxOutput: MAX_OUTPUT } },
      limits: { toolCalls: 4 },
    },
  });
}

/** The model as a run would open it, for requests smaller than a run's. */
export async function openLiveModel(app: App) {
  const services = new Services([], app.env);
  const config = services.userConfig();
  try {
    return await openModel({ model: config.model, account: undefined, workingDirectory: app.repo }, config, services);
  } finally {
    services.close();
  }
}
