/** The slash commands of Claude Code, Codex, opencode and pi that xagent does not have, and what to use here. */

/** The names are not reserved: a command that exists is always found first. */
export const PEER_COMMANDS: Record<string, string> = {
  "clear reset": "/new starts a new session.",
  "exit q": "/quit leaves, and so does Ctrl+D.",
  "status session debug-config":
    "The status line has the model and the mode. /usage shows the cost, /context the window and /doctor the set-up.",
  "cost stats insights extra-usage": "/usage shows this session's tokens and cost.",
  "rewind checkpoint": "/history goes back in the conversation, and /undo puts files back.",
  "fork branch clone timeline": "/history branches or forks the conversation.",
  "sessions import": "/resume goes back to an earlier session.",
  "name title": "/rename names this session.",
  "archive delete": "`xagent sessions remove`, in a shell, deletes a session.",
  summarize: "/compact summarises older history.",
  "side recap": "/btw asks a question on the side.",
  share: "/export saves the session to a file. Nothing is uploaded.",
  "models scoped-models": "/model chooses the model.",
  "thinking reasoning variants": "/effort sets how hard the model thinks, and Ctrl+O shows its reasoning.",
  "connect auth setup-bedrock setup-vertex": "/login signs in, or stores a provider's key.",
  "approvals approve allowed-tools": "Shift+Tab changes the mode, and /permissions lists what is remembered.",
  "sandbox setup-default-sandbox": "/doctor checks the sandbox, and /permissions lists what is allowed beyond it.",
  "sandbox-add-read-dir": "/add-dir makes another folder part of the work.",
  cd: "/add-dir adds a folder to the work, and /worktree goes to a worktree.",
  "tasks bashes stop clean": "/jobs reads and stops background commands, and /subagents lists the subagents.",
  "background bg": "/quit offers to keep a run going, and /ps lists the runs.",
  agent: "/subagents lists this session's subagents, and /agents their profiles.",
  "todos todo": "The checklist stays above the composer while it has open items.",
  "memory memories": "Instructions are in AGENTS.md, which /init writes. /wiki: has the notes that last.",
  "personality output-style": "Say how the model should write in AGENTS.md, which /init writes.",
  hooks: "/trust lists the hooks, and /doctor their problems.",
  "plugin marketplace experimental": "/plugins lists plugins and optional features.",
  "mcps apps": "/mcp lists the MCP servers.",
  "reload reload-plugins reload-skills": "Each run reads instructions, skills and plugins anew.",
  "config settings":
    "Settings are in config.json, which /doctor checks. /model and /permissions change the usual ones.",
  "theme themes color": "The theme follows the terminal's background, or XAGENT_THEME=dark or light.",
  "hotkeys keybindings keymap terminal-setup statusline": "/help lists the keys. They and the status line are fixed.",
  "editor vim": "Ctrl+G opens the draft in $VISUAL or $EDITOR.",
  "details raw verbose": "Ctrl+O opens or folds every row, and /trajectory shows each event.",
  mention: "Type @ to attach a file.",
  "code-review security-review simplify ultrareview": "/review looks for faults in your changes.",
  "goal loop": "/until keeps a run going until a command passes.",
  "pr-comments pr_comments": "Type !gh pr view --comments to give them to the model.",
  "mobile remote teleport": "/remote-control lets you go on from a phone.",
  chrome: "/annotate: opens a page in a browser.",
  ide: "An editor connects over ACP: give it the command xagent acp.",
  "bug feedback debug": "/doctor checks the set-up, and /export saves the session for a report. Nothing is uploaded.",
  "changelog release-notes upgrade update version": "`xagent --version`, in a shell, gives the version.",
};

export const equivalentOf = (name: string) =>
  Object.entries(PEER_COMMANDS).find(([names]) => names.split(" ").includes(name))?.[1];
