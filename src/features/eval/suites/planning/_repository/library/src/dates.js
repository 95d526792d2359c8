const DAY = 86_400_000;

export const today = () => new Date().toISOString().slice(0, 10);

export const addDays = (day, days) => new Date(Date.parse(day) + days * DAY).toISOString().slice(0, 10);

export const daysBetween = (from, to) => (Date.parse(to) - Date.parse(from)) / DAY;
