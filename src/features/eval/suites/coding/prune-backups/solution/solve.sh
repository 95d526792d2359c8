. "$(dirname "$0")/../../_shared/edit.sh"
swap lib/names.sh "ls -tr \$1/\$2-* 2>/dev/null | grep -v '\\.sum\$'" 'local path
  for path in "$1/$2"-????????T??????.tar.gz; do
    if [ -f "$path" ]; then echo "$path"; fi
  done'
