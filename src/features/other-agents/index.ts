export { folderLocations, homeLocations, type Location, locationsOf, MANAGED, nestedLocations } from "./locations.ts";
export { codexConfigs, type SettingsFile, settingsFiles, textsIn } from "./settings.ts";
