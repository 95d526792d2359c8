import type { Services } from "../../runtime/services.ts";

/** Where a plugin was added from, and is updated from. */
export interface Origin {
  source: "folder" | "git";
  location: string;
}

const keyOf = (name: string) => `plugin-origin:${name}`;

export function originOf({ store }: Services, name: string): Origin | undefined {
  const stored = store.settings.get(keyOf(name));
  return stored === undefined ? undefined : JSON.parse(stored);
}

export const setOrigin = ({ store }: Services, name: string, origin: Origin) =>
  store.settings.set(keyOf(name), JSON.stringify(origin));

export const forgetOrigin = ({ store }: Services, name: string) => store.settings.remove(keyOf(name));
