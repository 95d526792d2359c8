const MOVED = { "/blog/": "/" };

export const redirectPages = () =>
  Object.entries(MOVED).map(([from, to]) => [from, `<meta http-equiv="refresh" content="0; url=${to}">`]);
