. "$(dirname "$0")/../../_shared/edit.sh"
swap src/cli.js 'import { undo }' $'import { remove } from "./commands/remove.js";\nimport { undo }'
swap src/cli.js 'done, undo' 'done, remove, undo'
swap src/messages.js '    undone: () => "Undone."' '    removed: ({ count }) => (count === 1 ? "Removed 1 item." : `Removed ${count} items.`),
    undone: () => "Undone."'
swap src/messages.js '    undone: () => "Deshecho."' '    removed: ({ count }) => (count === 1 ? "Eliminada 1 tarea." : `Eliminadas ${count} tareas.`),
    undone: () => "Deshecho."'
swap docs/commands.md '| `undo`' $'| `remove <id>...` | Deletes items. |\n| `undo`'
