. "$XAGENT_TASK/../_shared/check.sh"
python_tests
