export { folderLocations, homeLocations, type Location, locationsOf } from "./locations.ts";
export { type SettingsFile, settingsFiles } from "./settings.ts";
