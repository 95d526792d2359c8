# Small edits, for solutions, wrong answers and mutants.

# swap FILE OLD NEW replaces the first OLD, and ends the script if there is none.
swap() {
  local text
  text=$(<"$1")
  [[ $text == *"$2"* ]] || { echo "$1 does not hold: $2" && exit 1; }
  printf '%s\n' "${text%%"$2"*}$3${text#*"$2"}" >"$1"
}

# A wrong answer is the solution with one flaw, so that it can fail for no other reason.
start_from_solution() {
  local solution
  solution=$(dirname "$0")/../../solution
  if [ -d "$solution/files" ]; then cp -R "$solution/files/." .; fi
  if [ -f "$solution/solve.sh" ]; then "$BASH" -e "$solution/solve.sh"; fi
}
