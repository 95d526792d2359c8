/** A value that outlives the page, and that all its tabs share. Where the browser refuses storage, it lasts as long as the page. */
export function stored<Value>(name: string) {
  let unsaved: { value: Value | undefined } | undefined;
  return {
    get(): Value | undefined {
      try {
        return unsaved ? unsaved.value : (JSON.parse(localStorage.getItem(name) ?? "null") ?? undefined);
      } catch {
        return undefined;
      }
    },
    set(value: Value | undefined) {
      try {
        if (value === undefined) localStorage.removeItem(name);
        else localStorage.setItem(name, JSON.stringify(value));
        unsaved = undefined;
      } catch {
        unsaved = { value };
      }
    },
    /** Calls `listener` when another tab has changed it. */
    watch: (listener: () => void) => addEventListener("storage", ({ key }) => key === name && listener()),
  };
}
