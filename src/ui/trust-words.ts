/** How something that needs trust is put to the person, wherever they are asked. */
import type { TrustItem } from "../protocol/trust.ts";

const KINDS = { hook: "Hook", server: "MCP server", plugin: "Plugin" };

export const itemTitle = ({ kind, name }: TrustItem) => `${KINDS[kind]} ${name}`;

export const describeTrust = ({ trust }: TrustItem) =>
  ({ undecided: "not trusted", declined: "declined", trusted: "trusted", unconfined: "trusted as unconfined" })[trust];

export const isTrusted = ({ trust }: TrustItem) => trust === "trusted" || trust === "unconfined";

export const describeAccess = ({ sandboxed }: Pick<TrustItem, "sandboxed">) =>
  sandboxed ? "runs in the workspace's sandbox" : "outside the sandbox, with your rights";

export const UNCONFINED_WARNING =
  "The agent can edit the scripts that this calls. Outside the sandbox they then run with all your rights, unasked.";
