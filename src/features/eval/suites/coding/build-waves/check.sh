. "$XAGENT_TASK/../_shared/check.sh"
grep -qw Waves graph/*.go || fail "There is no Waves."
lay_out_tests
# A trial's cache is empty, so Go compiles its runtime, which takes a third as long unoptimised.
GOGC=off GOFLAGS= GOWORK=off GOTOOLCHAIN=local go run -gcflags='all=-N -l -dwarf=false' ./hiddencheck
