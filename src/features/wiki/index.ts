export { changeNote, readNote } from "./notes.ts";
export { locateNote, slugOf, wikiFolder } from "./paths.ts";
export { listNotes } from "./search.ts";
