# Prints a change as `git diff --raw --patch -z` does: from $from, or else HEAD, to $to, or else the working tree. It
# runs in the sandbox's read scope, at the root.
exec 3>&1 >"$TMPDIR/log" 2>&1
fail() { tail -n 5 "$TMPDIR/log" >&3; exit 1; }
export GIT_WORK_TREE=$PWD

override core.splitIndex false
override core.safecrlf false
# One huge file must not use up the room of all the patches. diff.ts names this size.
override core.bigFileThreshold 5m
override diff.autoRefreshIndex true
override diff.suppressBlankEmpty false

# Untracked files are entered in a copy of the index, so that one diff covers them too.
index=$(git rev-parse --git-path index) && objects=$(git rev-parse --git-path objects) || fail
[ ! -f "$index" ] || cp -p "$index" "$TMPDIR/index" || fail
mkdir -p "$TMPDIR/objects/info"
(cd "$objects" && pwd) >"$TMPDIR/objects/info/alternates"
export GIT_INDEX_FILE=$TMPDIR/index GIT_OBJECT_DIRECTORY=$TMPDIR/objects
[ -n "$to" ] || git add --intent-to-add --ignore-errors . || [ $? = 1 ] || fail

[ -n "$from" ] || from=$(git rev-parse --quiet --verify HEAD || git hash-object -t tree /dev/null)

# git gives up at a file that it cannot read, such as a hidden one. Each is skipped, and gets a record with the letter X.
skipped=()
if [ -z "$to" ]; then
  git diff-index --name-only -z "$from" -- >"$TMPDIR/names" || fail
  while IFS= read -r -d '' path; do
    [ ! -e "$path" ] || [ -L "$path" ] || [ -d "$path" ] || { [ -f "$path" ] && true <"$path"; } || {
      skipped+=(":(exclude,literal)$path")
      printf ': X\0%s\0' "$path" >&3
    }
  done <"$TMPDIR/names"
fi

git diff --raw --patch -z --find-renames --no-color --no-ext-diff --no-textconv --submodule=short \
  --ignore-submodules=dirty "$from" $to -- . "${skipped[@]}" >&3 || fail
