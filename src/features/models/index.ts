export { modelsPage } from "./terminal.ts";
