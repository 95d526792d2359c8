. "$XAGENT_TASK/../_shared/check.sh"
grep -q url_decode CHANGES.md || fail "CHANGES.md does not have it."
c_tests
