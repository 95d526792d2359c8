/** A session's settings as the editor's pickers, and a choice in one as a change of settings. */
import type { SessionConfigOption } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { XagentError } from "../../protocol/errors.ts";
import { Effort } from "../../protocol/run-config.ts";
import type { Result } from "../../runtime/method-table.ts";
import { type Choices, MODES, modeOf } from "./modes.ts";

export type InForce = Result<"sessions.settings"> & { plan: boolean };
export type Models = Result<"models.list">["models"];

/** A picker must have a current value, so this one is offered for as long as there is no other. */
const UNSET = "default";

const choices = (values: string[]) => [...new Set(values)].map((value) => ({ value, name: value }));

export function optionsOf(inForce: InForce, models: Models, hasSwitches: boolean): SessionConfigOption[] {
  const { model, effort, fastMode } = inForce;
  const facts = models.find((listed) => listed.model === model);
  const usable = models.filter(({ ready }) => ready).map((listed) => listed.model);
  const efforts = Effort.options.filter((level) => level === effort || (facts?.efforts?.includes(level) ?? true));
  return [
    {
      id: "mode",
      name: "Mode",
      category: "mode",
      type: "select",
      currentValue: modeOf(inForce).id,
      options: MODES.map(({ id, name, description }) => ({ value: id, name, description })),
    },
    {
      id: "model",
      name: "Model",
      category: "model",
      type: "select",
      currentValue: model ?? UNSET,
      options: model ? choices([...usable, model]) : [{ value: UNSET, name: "No model" }, ...choices(usable)],
    },
    {
      id: "effort",
      name: "Effort",
      category: "thought_level",
      type: "select",
      currentValue: effort ?? UNSET,
      options: [...(effort ? [] : [{ value: UNSET, name: "The model's default" }]), ...choices(efforts)],
    },
    {
      id: "fast",
      name: "Fast mode",
      category: "model_config",
      description: `Fast mode may cost more and promises no speed. ${facts?.fastModeReason ?? ""}`.trim(),
      ...(hasSwitches
        ? { type: "boolean", currentValue: fastMode }
        : { type: "select", currentValue: fastMode ? "on" : "off", options: ON_OR_OFF }),
    },
  ];
}

const ON_OR_OFF = [
  { value: "off", name: "Standard speed" },
  { value: "on", name: "Fast mode", description: "May cost more and promises no speed." },
];

const CHANGES = new Map<string, z.ZodType<Choices>>([
  [
    "mode",
    z.enum(MODES.map(({ id }) => id)).transform((id) => ({ ...MODES.find((mode) => mode.id === id)?.settings })),
  ],
  ["model", z.string().transform((model) => (model === UNSET ? {} : { model }))],
  ["effort", z.enum([UNSET, ...Effort.options]).transform((effort) => (effort === UNSET ? {} : { effort }))],
  ["fast", z.literal([true, false, "on", "off"]).transform((fast) => ({ fastMode: fast === true || fast === "on" }))],
]);

export function changeOf(optionId: string, value: string | boolean): Choices {
  const change = CHANGES.get(optionId)?.safeParse(value);
  if (change?.success) return change.data;
  const problem = change?.error.issues[0]?.message ?? `No such option. There are: ${[...CHANGES.keys()].join(", ")}`;
  throw new XagentError("invalid_params", `${optionId}: ${problem}.`);
}
