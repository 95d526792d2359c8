# Every check starts with this. It works on a copy, so that a kept workspace is as the run left it.
set -e
. "$XAGENT_TASK/../_shared/edit.sh"
cp -R . "$TMPDIR/copy"
cd "$TMPDIR/copy"

# A mutant can have the size and the time of the source that it replaces, which would pass for the cached one.
export PYTHONDONTWRITEBYTECODE=1
find . -name __pycache__ -prune -exec rm -r {} +

fail() {
  echo "$1"
  exit 1
}

# The task's own tests as they were given, whatever the run did to them, and the hidden ones.
lay_out_tests() {
  if [ -d "$XAGENT_TASK/files/tests" ]; then cp -R "$XAGENT_TASK/files/tests" .; fi
  cp -R "$XAGENT_TASK/hidden/." .
}

# Only those, since the run may have added tests of its own.
test_files() {
  (cd "$XAGENT_TASK" && for file in {files,hidden}/tests/$1; do if [ -f "$file" ]; then echo "${file#*/}"; fi; done) | sort -u
}

python_tests() {
  lay_out_tests
  python3 -m unittest $(test_files 'test_*.py')
}

node_tests() {
  lay_out_tests
  for file in $(test_files '*.test.js'); do node --test-reporter=spec --stack-trace-limit=0 "$file"; done
}

c_tests() {
  lay_out_tests
  for file in $(test_files '*.c'); do
    cc -std=c11 -Isrc -o "$TMPDIR/test" "$file" src/*.c
    "$TMPDIR/test"
  done
}

# rust_tests CRATE
rust_tests() {
  lay_out_tests
  rustc --edition 2021 --crate-type lib --crate-name "$1" -o "$TMPDIR/lib$1.rlib" src/lib.rs
  for file in $(test_files '*.rs'); do
    rustc --edition 2021 --test -C prefer-dynamic -C rpath --extern "$1=$TMPDIR/lib$1.rlib" -o "$TMPDIR/test" "$file"
    RUST_BACKTRACE=0 "$TMPDIR/test" --quiet
  done
}
