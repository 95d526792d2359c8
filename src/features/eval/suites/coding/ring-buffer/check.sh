. "$XAGENT_TASK/../_shared/check.sh"
for header in src/ring.h src/frame.h; do cmp -s "$XAGENT_TASK/files/$header" "$header" || fail "$header was changed."; done
c_tests
