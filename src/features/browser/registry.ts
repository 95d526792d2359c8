/** The browsers that this process has open, by session. */

import type { AgentBrowser } from "./agent-browser.ts";
import type { Inspector } from "./inspector.ts";

export const agentBrowsers = new Map<string, AgentBrowser>();
export const inspectors = new Map<string, Inspector>();

export async function closeBrowsers(sessionId?: string) {
  const open = [...agentBrowsers, ...inspectors].filter(([id]) => sessionId === undefined || id === sessionId);
  await Promise.all(open.map(([, browser]) => browser.close()));
}
