/** A value that outlives a reload. Where the browser refuses storage, it lasts as long as the page. */
export function stored<Value>(name: string, storage: "localStorage" | "sessionStorage" = "localStorage") {
  let inMemory: Value | undefined;
  return {
    get(): Value | undefined {
      try {
        return JSON.parse(window[storage].getItem(name) ?? "null") ?? inMemory;
      } catch {
        return inMemory;
      }
    },
    set(value: Value | undefined) {
      inMemory = value;
      try {
        if (value === undefined) window[storage].removeItem(name);
        else window[storage].setItem(name, JSON.stringify(value));
      } catch {
        // It is in memory.
      }
    },
  };
}
