export { addExperimentFlags, addList, type ExperimentFlags, JOBS, optionsOf, runExperiment } from "./experiment-cli.ts";
