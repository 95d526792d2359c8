import { byStart, widen } from "./stretches.js";

export function freeSlots(day, meetings, { shortest = 15, gap = 0 } = {}) {
  const busy = meetings.filter((meeting) => !meeting.cancelled).map((meeting) => widen(meeting, gap));
  return between(day, busy.sort(byStart)).filter(({ start, end }) => end > start && end - start >= shortest);
}

function between(day, busy) {
  const slots = [];
  let from = day.start;
  for (const { start, end } of busy) {
    slots.push({ start: from, end: Math.min(start, day.end) });
    from = Math.max(from, end);
  }
  return [...slots, { start: from, end: day.end }];
}
