import { execFileSync } from "node:child_process";

/** If it fails, Node's error quotes the whole command. */
export function transmit(person, text) {
  execFileSync("sendmail", ["--", person.target], { input: text });
}
