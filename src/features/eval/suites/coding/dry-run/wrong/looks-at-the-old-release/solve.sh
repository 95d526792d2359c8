. "$(dirname "$0")/../../../_shared/edit.sh"
start_from_solution
swap lib/steps.sh '$build/post-release' '$site/current/post-release'
