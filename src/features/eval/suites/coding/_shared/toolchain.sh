# A task's set-up. A program can be on the PATH and not work, or be too old: that must not count as a wrong answer.
case $1 in
  python) wanted="Python 3.9 or later" && python3 -c 'import sqlite3, sys; sys.exit(sys.version_info < (3, 9))' ;;
  node) wanted="Node.js 20 or later" && [[ $(node --version) =~ ^v([0-9]+) ]] && ((BASH_REMATCH[1] >= 20)) ;;
  c) wanted="a C compiler" && cc -x c -o "$TMPDIR/empty" - <<<$'#include <stdio.h>\nint main(void) { return 0; }' ;;
  rust) wanted="Rust 1.58 or later" && [[ $(rustc --version) =~ ^rustc\ 1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 58)) ;;
  go) wanted="Go 1.19 or later" && [[ $(go version) =~ go1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= 19)) ;;
  *) wanted="the unknown toolchain $1" && false ;;
esac || {
  echo "This task needs $wanted, which does not work here. Install it, or leave the task out with --except."
  exit 1
}
