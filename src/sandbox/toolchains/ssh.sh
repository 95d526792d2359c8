#!/bin/sh
# Stands in for ssh, scp and sftp in a sandboxed command, and sends their connection through xagent's proxy.
here=${0%/*} name=${0##*/}

# As ssh's ProxyCommand, with the host and the port. Of all shells only bash can open a connection.
if [ "$1" = --xagent-connect ]; then
  exec bash --norc -c '
    exec 3<>"/dev/tcp/${XAGENT_PROXY%:*}/${XAGENT_PROXY##*:}" || exit
    case $1 in *:*) set -- "[$1]" "$2" ;; esac
    printf "CONNECT %s:%s HTTP/1.1\r\n\r\n" "$1" "$2" >&3
    read -r _ status reason <&3
    [ "$status" = 200 ] || { echo "$reason" >&2; exit 1; }
    read -r _ <&3
    exec 4<&0
    cat <&4 >&3 2>/dev/null &
    exec cat <&3' - "$2" "$3"
fi

real=
set -f
IFS=:
for folder in $PATH; do
  case $folder in "$here" | */libexec/proxy-*) continue ;; esac
  [ -f "$folder/$name" ] && [ -x "$folder/$name" ] && real=$folder/$name && break
done
unset IFS
[ -n "$real" ] || { echo "$name: command not found" >&2; exit 127; }
[ -n "$XAGENT_PROXY" ] || exec "$real" "$@"
[ "$name" = ssh ] || exec "$real" -S "$here/ssh" "$@"

# The person's own way to the host stays. ssh reaches a jump host by running its own name, which leads back here.
if "$real" -G "$@" 2>/dev/null </dev/null | grep -Eq '^proxy(jump|command) '; then
  exec bash --norc -c 'exec -a ssh "$@"' - "$real" "$@"
fi
exec "$real" -o "ProxyCommand=ssh --xagent-connect %h %p" "$@"
