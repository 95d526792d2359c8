import type { App } from "./app.ts";
import { mountComposer } from "./composer/mount.ts";
import { mountSkillPalette } from "./composer/skills.ts";
import type { Part } from "./context.ts";
import { mountCommands } from "./dispatch.ts";
import { mountDock } from "./dock/mount.ts";
import { mountKeys } from "./keys.ts";
import { mountRoster } from "./roster/mount.ts";
import { mountActivity } from "./status/activity.ts";
import { mountNotifications } from "./status/notifications.ts";
import { mountStatusLine } from "./status/status-line.ts";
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
