import assert from "node:assert/strict";
import { test } from "node:test";
import { pick } from "../src/orders.js";
import { MemoryDisk } from "./disk.js";

test("says what was out of stock", (_, done) => {
  pick(new MemoryDisk({ nut: "1" }), ["nut", "bolt"], (error, short) => {
    assert.deepEqual(short, ["bolt"]);
    done(error);
  });
});
