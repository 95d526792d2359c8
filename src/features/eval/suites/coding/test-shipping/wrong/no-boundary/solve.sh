. "$(dirname "$0")/../../../_shared/edit.sh"
start_from_solution
swap tests/test_quote.py '(4999, 5000)' '(4000, 6000)'
swap tests/test_quote.py '"home", 5000), 1500' '"home", 6000), 1500'
