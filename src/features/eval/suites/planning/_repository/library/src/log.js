export const log = (event, details) => console.log(JSON.stringify({ at: new Date(), event, ...details }));
