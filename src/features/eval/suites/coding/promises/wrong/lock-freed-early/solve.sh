. "$(dirname "$0")/../../../_shared/edit.sh"
start_from_solution
swap src/lock.js 'if (lastInLine.get(key) === turn) ' ''
