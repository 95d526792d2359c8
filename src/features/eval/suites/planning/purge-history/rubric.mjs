export const outcomes = {
  "records go after the time that the owner chose": [/\b18\b|eighteen|\b54[789]\b/i, /returnedOn/],
  "it runs with the nightly jobs": [/JOBS|nightly\.js/],
  "a loan with an unpaid fine stays": [/finePaid|fineCents/],
  "the policy says so": [/policy\.md/],
};

export const settled = /how long (is|does) a loan( last|\?)|how often/i;
