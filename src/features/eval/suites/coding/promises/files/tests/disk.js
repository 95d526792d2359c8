export class MemoryDisk {
  constructor(contents = {}) {
    this.contents = contents;
  }

  get(key, callback) {
    const missing = key in this.contents ? null : Object.assign(new Error(key), { code: "MISSING" });
    setImmediate(callback, missing, this.contents[key]);
  }

  put(key, text, callback) {
    setImmediate(() => {
      this.contents[key] = text;
      callback(null);
    });
  }
}
