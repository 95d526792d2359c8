/** A session's settings as the editor's pickers, and a choice in a picker as a change of settings. */

import type { SessionConfigOption, SessionMode } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { SessionSettings } from "../../protocol/records.ts";
import { Effort } from "../../protocol/run-config.ts";
import type { Client } from "../../runtime/client.ts";
import type { Result } from "../../runtime/method-table.ts";
import { livePermission } from "../../ui/live-permission.ts";
import type { Panel } from "./panel.ts";

/** Keeps the editor's pickers up to date with the settings, which a run or another process can also change. */
export class Settings {
  #models: Models = [];
  #shown: CurrentSettings | undefined;
  readonly #tellLiveRun: ReturnType<typeof livePermission>;

  constructor(
    private readonly client: Client,
    private readonly panel: Panel,
  ) {
    this.#tellLiveRun = livePermission(client, panel.sessionId, (error) => panel.tell("warning", messageOf(error)));
  }

  /** Older editors know only `modes`; newer ones take the mode from among the options. */
  async open() {
    this.#models = (await this.client.call("models.list", {})).models;
    this.#shown = await this.#current();
    const availableModes = MODES.map(({ id, name, description }) => ({ id, name, description }));
    return {
      modes: { currentModeId: modeOf(this.#shown).id, availableModes },
      configOptions: this.#options(this.#shown),
    };
  }

  async change(change: SessionSettings) {
    const { notices } = await this.client.call("sessions.configure", { sessionId: this.panel.sessionId, ...change });
    await this.#tellLiveRun(change);
    for (const { level, text } of notices) await this.panel.tell(level, text);
    return { configOptions: await this.refresh() };
  }

  /** Tells the editor of whatever has changed since it was last told. */
  async refresh(): Promise<SessionConfigOption[]> {
    const now = await this.#current();
    const before = this.#shown ?? now;
    const configOptions = this.#options(now);
    this.#shown = now;
    if (modeOf(now) !== modeOf(before)) {
      await this.panel.show({ sessionUpdate: "current_mode_update", currentModeId: modeOf(now).id });
    }
    if (!Bun.deepEquals(now, before)) await this.panel.show({ sessionUpdate: "config_option_update", configOptions });
    return configOptions;
  }

  #current() {
    return this.client.call("sessions.settings", { sessionId: this.panel.sessionId });
  }

  #options(current: CurrentSettings) {
    return optionsOf(current, this.#models, !!this.panel.capabilities.session?.configOptions?.boolean);
  }
}

interface Mode extends SessionMode {
  /** What choosing it changes. The current mode is the first whose settings are all in force. */
  settings: Pick<SessionSettings, "permission" | "plan">;
}

const MODES: [Mode, ...Mode[]] = [
  {
    id: "ask",
    name: "Ask",
    description: "Asks before each edit and each command that can write.",
    settings: { permission: "ask", plan: false },
  },
  {
    id: "auto",
    name: "Auto",
    description: "Edits and runs commands inside the workspace, and asks for anything beyond it.",
    settings: { permission: "auto", plan: false },
  },
  {
    id: "full",
    name: "Full Permission",
    description: "Never asks, even to work outside the workspace and the sandbox.",
    settings: { permission: "full", plan: false },
  },
  {
    id: "plan",
    name: "Plan",
    description: "Researches and proposes a plan, and can change nothing.",
    settings: { permission: "ask", plan: true },
  },
];

const modeOf = (current: Mode["settings"]) =>
  MODES.find(({ settings }) => Bun.deepMatch(settings, current)) ?? MODES[0];

type CurrentSettings = Result<"sessions.settings">;
type Models = Result<"models.list">["models"];

/** A picker must have a current value, so this one is offered for as long as there is no other. */
const UNSET = "default";

const choices = (values: string[]) => [...new Set(values)].map((value) => ({ value, name: value }));

const select = <Options>(currentValue: string, options: Options) =>
  ({ type: "select", currentValue, options }) as const;

function optionsOf(current: CurrentSettings, models: Models, hasSwitches: boolean): SessionConfigOption[] {
  const { model, effort, fastMode } = current;
  const facts = models.find((listed) => listed.model === model);
  const usable = models.filter(({ ready }) => ready).map((listed) => listed.model);
  const efforts = Effort.options.filter((level) => level === effort || (facts?.efforts?.includes(level) ?? true));
  const modes = MODES.map(({ id, name, description }) => ({ value: id, name, description }));
  const modelChoices = model ? choices([...usable, model]) : [{ value: UNSET, name: "No model" }, ...choices(usable)];
  const effortChoices = [...(effort ? [] : [{ value: UNSET, name: "The model's default" }]), ...choices(efforts)];
  return [
    { id: "mode", name: "Mode", category: "mode", ...select(modeOf(current).id, modes) },
    { id: "model", name: "Model", category: "model", ...select(model ?? UNSET, modelChoices) },
    { id: "effort", name: "Effort", category: "thought_level", ...select(effort ?? UNSET, effortChoices) },
    {
      id: "fast",
      name: "Fast mode",
      category: "model_config",
      description: `Fast mode may cost more and promises no speed. ${facts?.fastModeReason ?? ""}`.trim(),
      ...(hasSwitches ? { type: "boolean", currentValue: fastMode } : select(fastMode ? "on" : "off", ON_OR_OFF)),
    },
  ];
}

const ON_OR_OFF = [
  { value: "off", name: "Standard speed" },
  { value: "on", name: "Fast mode", description: "May cost more and promises no speed." },
];

const CHANGES = new Map<string, z.ZodType<SessionSettings>>([
  [
    "mode",
    z.enum(MODES.map(({ id }) => id)).transform((id) => ({ ...MODES.find((mode) => mode.id === id)?.settings })),
  ],
  ["model", z.string().transform((model) => (model === UNSET ? {} : { model }))],
  ["effort", z.enum([UNSET, ...Effort.options]).transform((effort) => (effort === UNSET ? {} : { effort }))],
  ["fast", z.literal([true, false, "on", "off"]).transform((fast) => ({ fastMode: fast === true || fast === "on" }))],
]);

export function changeOf(optionId: string, value: string | boolean): SessionSettings {
  const change = CHANGES.get(optionId)?.safeParse(value);
  if (change?.success) return change.data;
  const problem = change?.error.issues[0]?.message ?? `No such option. There are: ${[...CHANGES.keys()].join(", ")}`;
  throw new XagentError("invalid_params", `${optionId}: ${problem}.`);
}
