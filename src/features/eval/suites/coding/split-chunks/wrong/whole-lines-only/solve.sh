. "$(dirname "$0")/../../../_shared/edit.sh"
start_from_solution
swap src/lines.js ', { stream: true }' ''
