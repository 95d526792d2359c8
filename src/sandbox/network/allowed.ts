/** The hosts that the person has chosen for a run: by a setting, a flag or a remembered yes. */
import type { Boundary } from "../../protocol/run-config.ts";
import type { Store } from "../../store/store.ts";
import { projectOf } from "../workspace/root.ts";
import { ANY_HOST, grantedRules } from "./rules.ts";

/** Terms without a list were stored when there was only all or nothing. */
export const pinnedRules = ({ hosts, network }: Boundary) => hosts ?? (network ? [ANY_HOST] : []);

/** Whether commands have a network, but only some hosts. */
export const isRestricted = (boundary: Boundary) => boundary.network && !pinnedRules(boundary).includes(ANY_HOST);

/** Read at each connection, so that a yes or a revocation holds at once. A session's yes counts only if `session` is given. */
export function allowedRules(store: Store, boundary: Boundary, session = ""): string[] {
  return [
    ...pinnedRules(boundary),
    ...grantedRules(store.approvals.hosts({ session, workspace: projectOf(boundary) })),
  ];
}
