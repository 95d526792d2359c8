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
git diff --raw --patch -z --find-renames --no-color --no-ext-diff --no-textconv --submodule=short \
  --ignore-submodules=dirty "$from" $to -- >&3 || fail
