/** Where a surface finds the desktop's own programs. Not the person's PATH, which may lead into a workspace. */
export const SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/opt/homebrew/bin:/snap/bin:/run/current-system/sw/bin";
