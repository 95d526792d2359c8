import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { openModel } from "../../core/providers/open-model.ts";
import { chooseModel, whyFastIsOff } from "../../core/run/choose-model.ts";
import { changeSettings, settingsOf } from "../../core/run/settings.ts";
import { pinVariant } from "../../core/variants/pin.ts";
import { addedFolder } from "../../core/workspace/boundary.ts";
import { boundaryAt } from "../../core/workspace/boundary-at.ts";
import { EVENTS, type Notice } from "../../protocol/events.ts";
import { SessionSettings } from "../../protocol/records.ts";

export const method = defineMethod({
  description:
    "Changes a conversation's own settings, from its next run on. Fast mode may cost more, and promises no speed.",
  params: z.strictObject({ sessionId: z.string(), ...SessionSettings.shape }),
  result: z.object({ sessionId: z.string(), ...SessionSettings.shape, notices: z.array(EVENTS.notice) }),
  async handle({ sessionId, ...wishes }, { services }) {
    const { store } = services;
    const { workingDirectory } = store.sessions.get(sessionId);
    const before = settingsOf(store, sessionId);
    const change: SessionSettings = Object.fromEntries(
      Object.entries(wishes).filter(([, value]) => value !== undefined),
    );
    const notices: Notice[] = [];

    if (wishes.addDirs) {
      const boundary = boundaryAt(workingDirectory, services);
      const exact = (dir: string) =>
        before.addDirs?.includes(dir) ? dir : addedFolder(boundary, dir, workingDirectory).root;
      change.addDirs = [...new Set(wishes.addDirs.map(exact))];
    }
    await pinVariant(services, wishes.variant);
    if (wishes.model !== undefined || wishes.account !== undefined || wishes.fastMode) {
      const config = services.config();
      const choice = chooseModel(services, config, { ...wishes, cwd: workingDirectory }, before);
      const model = await openModel(choice, config, services);
      Object.assign(change, { model: model.ref, account: choice.account });
      if ((wishes.fastMode ?? before.fastMode) && model.whyNoFastMode) {
        change.fastMode = false;
        notices.push(whyFastIsOff(model));
      }
    }
    return { sessionId, fastMode: false, ...changeSettings(store, sessionId, change), notices };
  },
});
