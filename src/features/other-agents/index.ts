export { folderLocations, homeLocations, type Location, locationsOf, nestedLocations } from "./locations.ts";
export { type SettingsFile, settingsFiles } from "./settings.ts";
