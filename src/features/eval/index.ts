export { writeTaskFromRun } from "./authoring.ts";
export { type Experiment, ExperimentStopped, startExperiment } from "./trials/experiment.ts";
export { pathsToHide, trialsFolder } from "./trials/hidden.ts";
export {
  type EndedRun,
  resolveTrialModel,
  runInTrialDir,
  runProbe,
  sumUsage,
  trajectoryOf,
  unrelatedFailure,
} from "./trials/probe.ts";
export { cancelMethod, experimentRecords, listMethod, progressMethod } from "./trials/records.ts";
export { ExperimentId, ExperimentOptions, ExperimentRecord, Forecast, TrialModel } from "./trials/schemas.ts";
export {
  chooseTasks,
  hashTree,
  isTaskFolder,
  openSuite,
  readTask,
  type Task,
  whyTaskCannotRun,
} from "./trials/suite.ts";
export { assertSandbox, runScript, setUpWorkspace, type TrialDir, waitForAll } from "./trials/trial-dir.ts";
