. "$(dirname "$0")/../../../_shared/edit.sh"
start_from_solution
swap src/commands/remove.js 'remember(list);' ''
