import { turning } from "./undo.ts";

export const command = turning("redo");
