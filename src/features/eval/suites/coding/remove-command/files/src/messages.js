export const MESSAGES = {
  en: {
    added: ({ id }) => `Added ${id}.`,
    done: ({ left }) => (left === 1 ? "1 item to go." : `${left} items to go.`),
    noSuchItem: ({ id }) => `There is no item ${id}.`,
    nothingToUndo: () => "There is nothing to undo.",
    undone: () => "Undone.",
    usage: ({ usage }) => `Usage: todo ${usage}`,
  },
  es: {
    added: ({ id }) => `Añadida la tarea ${id}.`,
    done: ({ left }) => (left === 1 ? "Queda 1 tarea." : `Quedan ${left} tareas.`),
    noSuchItem: ({ id }) => `No existe la tarea ${id}.`,
    nothingToUndo: () => "No hay nada que deshacer.",
    undone: () => "Deshecho.",
    usage: ({ usage }) => `Uso: todo ${usage}`,
  },
};
