/** Git's config format, and which changes to it a command may make unasked. */

export interface GitSetting {
  /** In lower case, as `key` is. */
  section: string;
  subsection: string | undefined;
  key: string;
  /** Null for a key that stands alone. */
  value: string | null;
}

const SPACE_OR_COMMENT = /[ \t\r\n]+|[#;][^\n]*/y;
const HEADER = /\[([a-z0-9-]+)(?:\.([a-z0-9.-]+)|[ \t]+"((?:[^"\\\n]|\\[^\n])*)")?\]/iy;
const KEY = /([a-z][a-z0-9-]*)[ \t]*(=|(?=\n))/iy;
const ESCAPES: Record<string, string> = { "\n": "", t: "\t", b: "\b", n: "\n", "\\": "\\", '"': '"' };

/** Undefined for what git would not read, or might read otherwise. */
export function parseGitConfig(file: string): GitSetting[] | undefined {
  if (/[\0\v\f]/.test(file)) return undefined;
  const text = `${file.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n")}\n`;
  const settings: GitSetting[] = [];
  let place: Pick<GitSetting, "section" | "subsection"> | undefined;
  let at = 0;

  function take(pattern: RegExp) {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match;
  }

  function takeValue(): string | undefined {
    let [value, spaces, isQuoted] = ["", "", false];
    for (let char = text[at++]; char !== undefined && char !== "\n"; char = text[at++]) {
      if (!isQuoted && (char === "#" || char === ";")) at = text.indexOf("\n", at);
      else if (!isQuoted && " \t\r".includes(char)) spaces += value && char;
      else {
        const literal = char === "\\" ? ESCAPES[text[at++] ?? ""] : char === '"' ? "" : char;
        if (literal === undefined) return undefined;
        isQuoted = isQuoted !== (char === '"');
        [value, spaces] = [value + spaces + literal, ""];
      }
    }
    return isQuoted ? undefined : value;
  }

  while (at < text.length) {
    if (take(SPACE_OR_COMMENT)) continue;
    const [header, section = "", dotted, quoted] = take(HEADER) ?? [];
    if (header) {
      place = { section: section.toLowerCase(), subsection: dotted?.toLowerCase() ?? quoted?.replace(/\\(.)/gs, "$1") };
      continue;
    }
    const [, key, equals] = take(KEY) ?? [];
    const value = equals ? takeValue() : null;
    if (!key || !place || value === undefined) return undefined;
    settings.push({ ...place, key: key.toLowerCase(), value });
  }
  return settings;
}

export const settingName = ({ section, subsection, key }: GitSetting) =>
  [section, subsection, key].filter((part) => part !== undefined).join(".");

const ANY = /^/;
const REMOTE_NAME = /^(\.|\w[\w./+-]*)$/;
/** No "helper::" may stand for a transport, and nothing may pass for an option. */
const PLAIN_URL = /^(?!-|.*::(?![\da-f:]*\]))(?!(?!(https?|ssh|git|file):)[\w+.-]+:\/\/)./is;

/** By `section.key`, or `section.*.key`, the values that make git run nothing and send nothing to a new place. */
const HARMLESS: [RegExp, RegExp][] = [
  [/^core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)$/, ANY],
  [/^core\.(autocrlf|eol|safecrlf|longpaths|quotepath|abbrev|whitespace|sparsecheckout(cone)?|untrackedcache)$/, ANY],
  [/^extensions\.(objectformat|refstorage|worktreeconfig|partialclone|relativeworktrees)$/, ANY],
  [/^(user\.(name|email)|init\.defaultbranch|(commit|tag)\.gpgsign|blame\.ignorerevsfile|index\.sparse)$/, ANY],
  [
    /^(pull\.(rebase|ff)|push\.autosetupremote|fetch\.prune|merge\.(ff|conflictstyle)|gc\.auto|maintenance\.auto)$/,
    ANY,
  ],
  [/^(rebase\.auto(stash|squash)|diff\.(renames|algorithm)|(rerere|advice|color)\..*)$/, ANY],
  [/^(log\.(date|decorate|follow)|diff\.(noprefix|mnemonicprefix|colormoved)|status\.(short|branch))$/, ANY],
  [/^(http\.(postbuffer|version|lowspeed(limit|time))|core\.compression|(branch|tag)\.sort)$/, ANY],
  [/^push\.default$/, /^(simple|current|upstream|nothing)$/],
  [/^lfs\.(repositoryformatversion|\*\.(access|locksverify))$/, ANY],
  [/^branch\.\*\.(merge|rebase|description|(vscode|github|gh)-.*)$/, ANY],
  [/^branch\.\*\.remote$/, REMOTE_NAME],
  [/^remote\.\*\.(fetch|tagopt|prune|promisor|partialclonefilter|gh-resolved)$/, ANY],
  [/^submodule\.(\*\.)?(active|branch|ignore|shallow)$/, ANY],
  [/^submodule\.\*\.update$/, /^(checkout|rebase|merge|none)$/],
];

interface Allowances {
  /** Whether a command added this remote's URL, and so may take it away again. */
  isAddedByCommand(url: GitSetting): boolean;
  /** Whether `core.worktree` may have this value. */
  isCheckout(value: string): boolean;
}

/** The names of the settings whose change needs the grant `git-config`. */
export function guardedChanges(
  before: GitSetting[],
  after: GitSetting[],
  { isAddedByCommand, isCheckout }: Allowances,
): string[] {
  const isUrl = ({ section, key }: GitSetting) => key === "url" && (section === "remote" || section === "submodule");
  const existing = new Set(before.filter((setting) => isUrl(setting) && !isAddedByCommand(setting)).map(settingName));
  const remaining = new Set(after.map(settingName));

  function isFree(setting: GitSetting): boolean {
    const { section, subsection, key } = setting;
    const [name, value] = [settingName(setting), setting.value ?? ""];
    if (name === "core.worktree") return isCheckout(value);
    if (isUrl(setting)) {
      // `git submodule deinit` drops the URL, and the submodule's own config still has it.
      if (existing.has(name)) return section === "submodule" && !remaining.has(name);
      // A remote that is named like a URL would stand in for that URL.
      return PLAIN_URL.test(value) && (section === "submodule" || REMOTE_NAME.test(subsection ?? ""));
    }
    const general = [section, subsection === undefined ? [] : "*", key].flat().join(".");
    return HARMLESS.some(([names, values]) => names.test(general) && values.test(value));
  }

  // The order counts too: the last value wins, also against an included file.
  const guardedIn = (settings: GitSetting[]) => settings.filter((setting) => !isFree(setting));
  const [old, now] = [guardedIn(before), guardedIn(after)];
  const lineOf = (setting: GitSetting) => JSON.stringify([settingName(setting), setting.value]);
  const [oldLines, lines] = [new Set(old.map(lineOf)), new Set(now.map(lineOf))];
  const added = now.filter((setting) => !oldLines.has(lineOf(setting)));
  // Without a value that could not have been set, such as a branch's URL, git runs and sends no more than before.
  const removed = old.filter((setting) => setting.section !== "branch" && !lines.has(lineOf(setting)));
  const kept = old.filter((setting) => lines.has(lineOf(setting)));
  const changed = added.length + removed.length > 0 ? [...added, ...removed] : Bun.deepEquals(kept, now) ? [] : now;
  return [...new Set(changed.map(settingName))];
}
