. "$(dirname "$0")/../../../_shared/edit.sh"
start_from_solution
swap sql/statement.sql 'SUM(l.quantity' 'SUM(DISTINCT l.quantity'
