. "$XAGENT_TASK/../_shared/check.sh"
node_tests
