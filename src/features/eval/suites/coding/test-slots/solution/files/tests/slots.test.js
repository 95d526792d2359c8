import assert from "node:assert/strict";
import { test } from "node:test";
import { freeSlots } from "../src/slots.js";

const span = (start, end) => Object.freeze({ start, end });
const free = (meetings, options) => freeSlots(span(500, 1000), Object.freeze(meetings), options);

test("meetings in any order, one inside another", () => {
  assert.deepEqual(free([span(620, 640), span(600, 700)]), [span(500, 600), span(700, 1000)]);
});

test("meetings outside the day", () => {
  assert.deepEqual(free([span(400, 550), span(1100, 1200)]), [span(550, 1000)]);
});

test("a cancelled meeting", () => {
  assert.deepEqual(free([{ ...span(600, 700), cancelled: true }]), [span(500, 1000)]);
});

test("the gap", () => {
  assert.deepEqual(free([span(600, 700)], { gap: 10 }), [span(500, 590), span(710, 1000)]);
});

test("the shortest slot", () => {
  assert.deepEqual(free([span(515, 986)]), [span(500, 515)]);
  assert.deepEqual(free([span(515, 970)], { shortest: 30 }), [span(970, 1000)]);
});
