export const outcomes = {
  "the cap is 1250 cents": [/MAX_FINE_CENTS|fines\.js/, /1_?250/],
  "the printed policy says so": [/policy\.md/],
  "the test that expects the old cap is changed": [/desk\.test\.js/],
};

export const subagents = { most: 0 };
