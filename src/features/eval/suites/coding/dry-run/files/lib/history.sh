# SITE/history lists the releases that are there, oldest first.

record() {
  echo "$1" >>"$site/history"
}

remove_old() {
  local extra old
  extra=$(($(wc -l <"$site/history") - keep))
  [ "$extra" -gt 0 ] || return 0
  head -n "$extra" "$site/history" | while IFS= read -r old; do
    echo "remove $old"
    rm -rf "${site:?}/releases/$old"
  done
  tail -n "$keep" "$site/history" >"$site/history.new"
  mv "$site/history.new" "$site/history"
}
