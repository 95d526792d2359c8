export { folderLocations, homeLocations, type Location, locationsOf } from "./locations.ts";
