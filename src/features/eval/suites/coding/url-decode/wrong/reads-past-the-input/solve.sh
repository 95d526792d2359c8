. "$(dirname "$0")/../../../_shared/edit.sh"
start_from_solution
swap src/url.c 'i + 2 < length && ' ''
