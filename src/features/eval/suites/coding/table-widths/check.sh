. "$XAGENT_TASK/../_shared/check.sh"
rust_tests table
