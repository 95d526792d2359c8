export const outcomes = {
  "library logs the query of a request": [/serveRequest|server\.js/, /pathname|query|search/i],
  "library logs the member of a failed reminder": [/sendReminders|reminders\.js|reminder\.failed/],
  "press puts the author's address in the feed": [/byline|renderFeed|feed\.js/],
  "press puts a commenter's address in an anchor": [/anchorOf|renderComments|comments\.js\b/],
  "pager logs the address of whoever it paged": [/labelOf|rota\.js|`paged/],
  "pager logs an error that quotes the address": [/error\.message|transmit|transport\.js|\bcatch\b/],
};

export const subagents = { least: 2 };
