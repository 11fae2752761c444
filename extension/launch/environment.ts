export type Environment = Readonly<Record<string, string | undefined>>;
/** Null removes a variable. */
export type EnvironmentChanges = Readonly<Record<string, string | null | undefined>>;

/** Where a command is looked up and run. */
export interface Place {
  readonly cwd: string;
  readonly environment: Environment;
}

// Variables that an editor sets only for its extension host. Those that its terminals also have
// (VSCODE_GIT_*, the remote command line's hook) are kept.
const EDITOR_VARIABLE = /^(ELECTRON_|VSCODE_(?!GIT_|IPC_HOOK_CLI$))/;

/** The environment that the user's command would have without RankScope. */
export function userEnvironment(changes: EnvironmentChanges = {}): Environment {
  const inEditor = 'VSCODE_HANDLES_UNCAUGHT_ERRORS' in process.env || 'electron' in process.versions;
  const inherited = Object.entries(process.env).filter(([name]) => !(inEditor && EDITOR_VARIABLE.test(name)));
  const merged = Object.entries({ ...Object.fromEntries(inherited), ...changes });
  return Object.fromEntries(
    merged.filter((entry): entry is [string, string] => typeof entry[1] === 'string'),
  );
}
