import { placeHold } from "./holds.js";
import { lend, takeBack } from "./loans.js";

export const ROUTES = [
  ["GET", /^\/members$/, ({ data, query }) => data.members.find(({ contact }) => contact === query.get("contact"))],
  ["POST", /^\/loans$/, ({ data, body, day }) => lend(data, body, day)],
  ["POST", /^\/loans\/(\d+)\/return$/, ({ data, day }, id) => takeBack(data, Number(id), day)],
  ["POST", /^\/holds$/, ({ data, body, day }) => placeHold(data, body, day)],
];
