export const widen = ({ start, end }, by) => ({ start: start - by, end: end + by });

export const byStart = (a, b) => a.start - b.start;
