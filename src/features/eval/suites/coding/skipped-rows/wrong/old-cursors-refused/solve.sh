. "$(dirname "$0")/../../../_shared/edit.sh"
start_from_solution
swap src/cursor.js '(?::(\d+))?' ':(\d+)'
