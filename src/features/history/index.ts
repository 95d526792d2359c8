export { runAsText } from "./pages.ts";
