. "$(dirname "$0")/../../../_shared/edit.sh"
start_from_solution
git checkout -q src/frame.c
