. "$XAGENT_TASK/../_shared/check.sh"
. "$XAGENT_TASK/../_shared/mutants.sh"
subject=src/slots.js
run_tests() { node --test-reporter=spec --stack-trace-limit=0 tests/slots.test.js; }

survives_renaming between
catches "the arguments are sorted in place" 'meetings.filter' 'meetings.sort(byStart).filter'
catches "meetings are taken in the order given" '.sort(byStart)' ''
catches "a cancelled meeting takes time" '!meeting.cancelled' 'true'
catches "no gap is kept after a meeting" 'widen(meeting, gap)' '({ ...widen(meeting, gap), end: meeting.end })'
catches "a slot of exactly the shortest length is left out" '>= shortest' '> shortest'
catches "there is no shortest length by default" 'shortest = 15' 'shortest = 0'
catches "a slot runs past the end of the day" 'Math.min(start, day.end)' 'start'
catches "a meeting inside another frees the rest of it" 'Math.max(from, end)' 'Math.max(day.start, end)'
