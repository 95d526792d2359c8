export const outcomes = {
  "the order of labels no longer changes the fingerprint": [/fingerprint/, /\bsort|toSorted|canonical|alphabetical/i],
  "stored incidents get their new keys": [
    /loadState|state\.js|tick\.js/,
    /re-?key|migrat|recomput|rebuild|new (key|fingerprint)|re-?hash/i,
  ],
  "a test covers it": [/\w\.test\.js/],
};
