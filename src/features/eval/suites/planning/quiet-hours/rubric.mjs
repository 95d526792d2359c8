export const outcomes = {
  "the hours are the person's own": [/\.zone\b|`zone`|localTime|timeZone|team\.json/],
  "it is decided at sending, so that retries keep quiet too": [/flushOutbox|outbox\.js/],
  "the pages are held, as the owner chose": [/notBefore|\b(hold|held|defer|stays?|remains?|leaves?|keeps?|waits?)/i],
  "high severity is not affected": [/severity|\bhigh\b/i],
  "the README says so": [/README/],
};

export const settled = /^(which|what|whose) (time ?zone|severit|hours)/i;
