# backup_path FOLDER NAME
backup_path() {
  echo "$1/$2-$(date -u +%Y%m%dT%H%M%S).tar.gz"
}

# backups_of FOLDER NAME, oldest first
backups_of() {
  ls -tr $1/$2-* 2>/dev/null | grep -v '\.sum$'
}
