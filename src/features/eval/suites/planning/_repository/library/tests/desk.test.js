import assert from "node:assert/strict";
import { test } from "node:test";
import { lend, takeBack } from "../src/loans.js";

function fineOn(day) {
  const data = { lastLoanId: 0, loans: [], holds: [] };
  return takeBack(data, lend(data, { bookId: 1, memberId: 1 }, "2024-01-01").id, day).fineCents;
}

test("a fine grows by the day, up to a limit", () => {
  assert.deepEqual(["2024-01-22", "2024-01-24", "2025-01-01"].map(fineOn), [0, 50, 1000]);
});
