. "$XAGENT_TASK/../_shared/check.sh"
stage="$TMPDIR/stage"
site="$stage/my site"
mkdir -p "$stage"/{1,2,3,unversioned}
for version in 1 2 3; do echo "$version" >"$stage/$version/VERSION"; done
printf '#!/bin/sh\necho ran >>"%s/hooked"\n' "$stage" >"$stage/2/post-release"
chmod +x "$stage/2/post-release"

state() { (cd "$stage" && find . | sort && find . -type f -exec cksum {} + | sort && readlink "$site/current" || true); }
release() { "$BASH" bin/release "$@" 2>&1 && echo "exit 0" || echo "exit $?"; }

# rehearse FLAG BUILD OUTPUT: a dry run and then a real one both give this output, and the first changes nothing.
rehearse() {
  local before output
  before=$(state)
  output=$(release --keep 2 "$stage/$2" "$1" "$site")
  [[ $output == "$3" ]] || fail "A dry run of $2 printed: $output"
  [[ $(state) == "$before" ]] || fail "A dry run of $2 changed something."
  output=$(release --keep 2 "$stage/$2" "$site")
  [[ $output == "$3" ]] || fail "A real run of $2 printed: $output"
}

rehearse --dry-run 1 $'copy 1\nswitch to 1\nexit 0'
rehearse -n 2 $'copy 2\nswitch to 2\nrun post-release\nexit 0'
rehearse -n 3 $'copy 3\nswitch to 3\nremove 1\nexit 0'
rehearse -n 3 $'release: 3 is already there\nexit 1'
rehearse -n unversioned "release: $stage/unversioned has no VERSION"$'\nexit 1'

[[ $(cat "$stage/hooked" "$site/history" "$site/current/VERSION") == $'ran\n2\n3\n3' && -s $site/errors.log ]] &&
  [[ ! -e $site/releases/1 ]] || fail "The real runs no longer do their work."
[[ $(release -n) == *usage:*--dry-run*"exit 2" ]] || fail "The usage line lacks the flag."
