. "$XAGENT_TASK/../_shared/check.sh"
node --test --test-reporter=spec || fail "The project's own tests fail."
node_tests
