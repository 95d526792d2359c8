. "$(dirname "$0")/../../../_shared/edit.sh"
start_from_solution
swap tests/slots.test.js 'Object.freeze(meetings)' 'meetings'
