export { parseReply } from "./feature.ts";
