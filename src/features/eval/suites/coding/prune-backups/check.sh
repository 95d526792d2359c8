. "$XAGENT_TASK/../_shared/check.sh"
folder="$TMPDIR/NAS share"
mkdir "$folder"
listing() { (cd "$folder" && printf '%s\n' *); }
prune() { "$BASH" bin/prune "$folder" "$@"; }

(
  cd "$folder"
  touch db-2024030{2,3}T010000.{tar.gz,sum} db-20240304T010000.{tar.gz.partial,sum} db-notes.tar.gz
  touch {db-replica,db-2,"my site.com","my site-com"}-2020010{1,2}T010000.tar.gz
  touch -t 200001010000 db-20240303T010000.tar.gz
)
before=$(listing)
touch "$folder"/db-{20231231T235959,20240301T010000}.{tar.gz,sum} "$folder/my site.com-20190101T010000.tar.gz"
all=$(listing)

for keep in 0 -1 two ""; do
  status=0
  prune db "$keep" >/dev/null 2>&1 || status=$?
  [[ $status == 2 && $(listing) == "$all" ]] || fail "A KEEP of '$keep' exited $status, or deleted something."
done
printed=$(prune db 5 && prune nothing 1) || fail "It failed with nothing to delete."
[[ -z $printed && $(listing) == "$all" ]] || fail "It deleted something with fewer backups than KEEP."

printed=$(prune db 2 && prune "my site.com" 2) || fail "It failed."
[[ $printed == $'db-20231231T235959.tar.gz\ndb-20240301T010000.tar.gz\nmy site.com-20190101T010000.tar.gz' ]] ||
  fail "It printed: $printed"
[[ $(listing) == "$before" ]] || fail "It left: $(listing)"
