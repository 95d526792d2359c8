# For a task of writing tests. Its check sets $subject to the file under test, and defines run_tests.

# survives_renaming NAME: the tests pass on the subject as it was given, but for the name of something private.
survives_renaming() {
  cmp -s "$XAGENT_TASK/files/$subject" "$subject" || fail "$subject was to be left alone."
  sed "s/$1/renamed$1/g" "$XAGENT_TASK/files/$subject" >"$subject"
  run_tests || fail "The tests fail on code that behaves as it should."
}

# catches BUG OLD NEW: the tests fail on this mutant.
catches() {
  cp "$XAGENT_TASK/files/$subject" "$subject"
  swap "$subject" "$2" "$3"
  if run_tests >/dev/null 2>&1; then fail "The tests miss a bug: $1."; fi
}
