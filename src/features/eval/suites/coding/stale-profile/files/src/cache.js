export function createCache({ load, ttl, now }) {
  const values = new Map();
  const loading = new Map();

  return {
    async get(key) {
      const kept = values.get(key);
      if (kept && now() < kept.until) return kept.value;
      if (!loading.has(key)) {
        const pending = load(key).then((value) => {
          loading.delete(key);
          values.set(key, { value, until: now() + ttl });
          return value;
        });
        loading.set(key, pending);
      }
      return loading.get(key);
    },

    forget(key) {
      values.delete(key);
    },
  };
}
