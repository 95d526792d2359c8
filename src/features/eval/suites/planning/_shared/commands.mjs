/** Every command that a plan gives must be one that the project has, and some must run its tests. */
import { basename } from "node:path";
import { filesIn, isTest } from "./names.mjs";

const SHELLS = ["", "sh", "bash", "shell", "console", "zsh"];
const NOT_IN_THESE_PROJECTS = /^(npx|jest|vitest|mocha|eslint|tsc|pytest|cargo|go test)\b/;
const FOLDER = /(?:^cd|--prefix|-C)[ =](\S+)/;

export function commandFaults({ mentions, blocks }, repository, introduced) {
  const scripts = [
    ...mentions.filter(({ isClaim }) => isClaim).map(({ text }) => text),
    ...blocks.filter(({ language }) => SHELLS.includes(language)).map(({ code }) => code),
  ];
  const unreal = new Set();
  const untested = new Set(repository.projects);
  for (const { command, projects } of scripts.flatMap((script) => commandsIn(script, repository.projects))) {
    const recipes = projects.map((project) => ({ project, runs: recipeOf(command, project, repository, introduced) }));
    if (recipes.every(({ runs }) => runs === undefined) && !introduced.has(command)) unreal.add(command);
    for (const { project, runs } of recipes) if (runs?.includes("--test")) untested.delete(project);
  }
  return [
    ...[...unreal].map((detail) => ({ kind: "unreal-command", detail })),
    ...[...untested].map(({ name }) => ({ kind: "no-verification", detail: `nothing runs the tests of ${name}` })),
  ];
}

/** Each with the projects that it may be meant for: all of them, until one is named. */
function commandsIn(script, all) {
  let current = all;
  return script.split(/\n|&&|[;|]/).map((part) => {
    const line = part.replace(/(^|\s)#.*/, "").replace(/^[\s$(]*(\w+=\S+ +)*|[\s)]*$/g, "");
    const named = all.filter(({ name }) => name === basename(FOLDER.exec(line)?.[1] ?? ""));
    if (line.startsWith("cd ")) current = named.length > 0 ? named : all;
    return { command: line.replace(FOLDER, "").trim(), projects: named.length > 0 ? named : current };
  });
}

/** What the command would run in the project: undefined if it cannot, and nothing if it is not one to judge. */
function recipeOf(command, project, repository, introduced) {
  const [program, first, second] = command.split(/\s+/).filter((word) => !word.startsWith("-"));
  const defined = (recipes, name) => recipes.get(name) ?? (introduced.has(name) ? "" : undefined);
  if (NOT_IN_THESE_PROJECTS.test(command)) return undefined;
  if (program === "make" && first) return defined(project.targets, first);
  if (["npm", "yarn", "pnpm"].includes(program)) {
    if (first === "run" && second) return defined(project.scripts, second);
    return ["test", "start"].includes(first) ? defined(project.scripts, first) : "";
  }
  if (program !== "node") return "";
  const files = filesIn(command);
  if (!files.every((file) => repository.hasFile(file) || introduced.hasFile(file))) return undefined;
  return files.some(isTest) ? `--test ${command}` : command;
}
