import { readFileSync } from "node:fs";

const WEEK = 7 * 86_400_000;

export function onCall(now) {
  const team = JSON.parse(readFileSync("team.json", "utf8"));
  return team[Math.floor(now / WEEK) % team.length];
}

export const localTime = (person, now) => new Date(now).toLocaleTimeString("en-GB", { timeZone: person.zone });

export const labelOf = ({ name, target }) => `${name} <${target}>`;
