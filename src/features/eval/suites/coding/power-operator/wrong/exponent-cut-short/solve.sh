. "$(dirname "$0")/../../../_shared/edit.sh"
start_from_solution
swap src/lib.rs 'b.min(64 + b % 2)' 'b'
