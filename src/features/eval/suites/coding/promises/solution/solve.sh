. "$(dirname "$0")/../../_shared/edit.sh"
swap tests/orders.test.js '(_, done) => {
  pick(new MemoryDisk({ nut: "1" }), ["nut", "bolt"], (error, short) => {
    assert.deepEqual(short, ["bolt"]);
    done(error);
  });' 'async () => {
  assert.deepEqual(await pick(new MemoryDisk({ nut: "1" }), ["nut", "bolt"]), ["bolt"]);'
