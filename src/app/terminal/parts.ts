import type { Part } from "../../ui/terminal/context.ts";
import { mountActivity } from "./activity.ts";
import type { App } from "./app.ts";
import { mountSkillPalette } from "./composer/skills.ts";
import { mountCommands } from "./dispatch.ts";
import { mountDock } from "./dock/dock.ts";
import { mountComposer } from "./drafts.ts";
import { mountKeys } from "./keys.ts";
import { mountNotifications } from "./notifications.ts";
import { mountRoster } from "./roster/mount.ts";
import { mountStatusLine } from "./status-line.ts";
import { mountTrustPrompt } from "./trust-prompt.ts";

/** What stands around the transcript. These know the whole of the app. */
export const FRAME: ((app: App) => void)[] = [
  mountComposer,
  mountKeys,
  mountActivity,
  mountStatusLine,
  mountNotifications,
  mountTrustPrompt,
];

/** What fills the screen's slots. */
export const PARTS: Part[] = [mountCommands, mountSkillPalette, mountDock, mountRoster];
