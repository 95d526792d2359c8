import { daysBetween } from "./dates.js";

export function placeHold(data, { bookId, memberId }, day) {
  data.holds.push({ bookId, memberId, placedOn: day });
}

export const nextInLine = (data, bookId) => data.holds.find((hold) => hold.bookId === bookId);

export function dropLapsedHolds(data, day) {
  data.holds = data.holds.filter((hold) => daysBetween(hold.placedOn, day) <= 60);
}
