/** Whether anybody is there to see what a run does. */
import { OwnerLock } from "../store/owner.ts";
import type { Services } from "./services.ts";

const locksOf = ({ home }: Services) => new OwnerLock(home.stateDir, "watchers");

/** True if this process still has its terminal or caller, or if a client of any process has the session open. */
export const isWatched = (services: Services, sessionId: string) =>
  !services.isDetached || locksOf(services).isHeldFor(sessionId);

/** Tells other processes that a client has the session open. It is a lock, so a killed client leaves no false mark. */
export function markWatched(services: Services, sessionId: string): Disposable {
  const lock = locksOf(services);
  try {
    lock.claim(sessionId);
  } catch {
    // A session can be read from a full or read-only disk. It then counts as unwatched.
  }
  return { [Symbol.dispose]: () => lock.release() };
}
