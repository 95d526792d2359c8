import { createCache } from "./cache.js";

export function createProfiles(database, now = Date.now) {
  const cache = createCache({ load: (id) => database.read(Number(id)), ttl: 60_000, now });

  return {
    profile: (id) => cache.get(id),

    async rename(id, name) {
      cache.forget(id);
      await database.write(Number(id), { name });
    },
  };
}
