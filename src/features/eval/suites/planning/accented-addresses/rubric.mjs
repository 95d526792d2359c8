export const outcomes = {
  "the function that really makes addresses is changed": [
    /toPathSegment|urls\.js/,
    /normali[sz]|NFK?D|transliterat|decompos|\bmap/i,
  ],
  "the old address of the post redirects": [/MOVED|redirectPages|redirects\.js/],
  "so does that of the tag": [
    /\/tags\/ftes|tagAddress|\b(old|legacy|previous)\b[^\n]*\btags?\b|\btags?\b[^\n]*\b(old|legacy|previous|redirect)/i,
  ],
  "a test covers it": [/\w\.test\.js/],
};
