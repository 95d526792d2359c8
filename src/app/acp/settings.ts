import type { SessionConfigOption } from "@agentclientprotocol/sdk";
import type { Client } from "../../runtime/client.ts";
import { type Choices, MODES, modeOf } from "./modes.ts";
import { type InForce, type Models, optionsOf } from "./options.ts";
import type { Panel } from "./panel.ts";

/** Keeps the editor's pickers true to the settings in force, which a run or another process can also change. */
export class Settings {
  plan = false;
  #models: Models = [];
  #shown: InForce | undefined;

  constructor(
    private readonly client: Client,
    private readonly panel: Panel,
  ) {}

  /** Older editors know only `modes`; newer ones take the mode from among the options. */
  async open() {
    this.#models = (await this.client.call("models.list", {})).models;
    this.#shown = await this.#inForce();
    const availableModes = MODES.map(({ id, name, description }) => ({ id, name, description }));
    return {
      modes: { currentModeId: modeOf(this.#shown).id, availableModes },
      configOptions: this.#options(this.#shown),
    };
  }

  async change({ plan, ...change }: Choices) {
    const { notices } = await this.client.call("sessions.configure", { sessionId: this.panel.sessionId, ...change });
    this.plan = plan ?? this.plan;
    for (const { level, text } of notices) await this.panel.tell(level, text);
    return { configOptions: await this.refresh() };
  }

  /** Tells the editor of whatever has changed since it was last told. */
  async refresh(): Promise<SessionConfigOption[]> {
    const now = await this.#inForce();
    const before = this.#shown ?? now;
    const configOptions = this.#options(now);
    this.#shown = now;
    if (modeOf(now) !== modeOf(before)) {
      await this.panel.show({ sessionUpdate: "current_mode_update", currentModeId: modeOf(now).id });
    }
    if (!Bun.deepEquals(now, before)) await this.panel.show({ sessionUpdate: "config_option_update", configOptions });
    return configOptions;
  }

  async #inForce(): Promise<InForce> {
    return { ...(await this.client.call("sessions.settings", { sessionId: this.panel.sessionId })), plan: this.plan };
  }

  #options(inForce: InForce) {
    return optionsOf(inForce, this.#models, !!this.panel.capabilities.session?.configOptions?.boolean);
  }
}
