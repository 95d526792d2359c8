export const outcomes = {
  "the request is routed": [/ROUTES|routes\.js/],
  "the due date moves by the loan period": [/dueOn|due date/i, /LOAN_DAYS|\b21\b/],
  "two renewals at most": [
    /twice|\btwo\b|third|(?:[=>≥]|\b(?:is|of|at|to|than|reach\w*|max\w*))[ `]*2\b|\(2\)|\b2 (?:renewals|times)/i,
  ],
  "a hold prevents it": [/nextInLine|holds\.js|data\.holds/],
  "loans from the old data file have a count": [
    /UPGRADES|store\.js|(\?\?|\|\|) *0|(missing|absent|undefined|without)\b.*\b(0|zero)\b/,
  ],
  "the API's page describes it": [/api\.md/],
};
