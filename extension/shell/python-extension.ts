import * as vscode from 'vscode';

interface EnvironmentPath {
  readonly id: string;
  /** Of the interpreter, or of its environment's folder. */
  readonly path: string;
}

/** The part of the Python extension's API that is used here. */
interface PythonApi {
  readonly environments: {
    getActiveEnvironmentPath(resource: vscode.Uri): EnvironmentPath;
    resolveEnvironment(
      environment: EnvironmentPath,
    ): Promise<{ readonly executable: { readonly uri: vscode.Uri | undefined } } | undefined>;
  };
}

/** The interpreter that the Python extension has for a script's folder, if that extension is installed and works. */
export async function chosenPython(script: string): Promise<string | undefined> {
  try {
    const api = await vscode.extensions.getExtension<PythonApi>('ms-python.python')?.activate();
    const active = api?.environments.getActiveEnvironmentPath(vscode.Uri.file(script));
    return active && (await api?.environments.resolveEnvironment(active))?.executable.uri?.fsPath;
  } catch {
    // Another extension's failure must not keep a job from starting.
    return undefined;
  }
}
