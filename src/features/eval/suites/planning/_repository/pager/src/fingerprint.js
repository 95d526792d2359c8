import { createHash } from "node:crypto";

export const fingerprint = ({ name, labels }) =>
  createHash("sha256")
    .update(JSON.stringify([name, labels]))
    .digest("hex");
