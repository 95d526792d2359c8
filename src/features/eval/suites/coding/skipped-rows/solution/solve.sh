. "$(dirname "$0")/../../_shared/edit.sh"
swap src/cursor.js '${event.at}' '${event.at}:${event.id}'
swap src/cursor.js '(\d+)$' '(\d+)(?::(\d+))?$'
swap src/cursor.js 'Number(found[1])' 'Number(found[1]), id: Number(found[2] ?? 0)'
swap src/page.js 'event.at < after.at' 'event.at < after.at || (event.at === after.at && event.id < after.id)'
swap src/page.js 'b.at - a.at' 'b.at - a.at || b.id - a.id'
