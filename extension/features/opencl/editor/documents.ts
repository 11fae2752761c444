import * as vscode from 'vscode';
import { UserError } from '../../../core/user-error';
import type { Shell } from '../../../shell/shell';
import { readLog } from '../build-log';
import type { ObjectTarget } from './row';

const SCHEME = 'rankscope-opencl';
const END_OF_LINE = 1000;

/** A program's source and build log, as read-only documents. */
export class ProgramDocuments implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>();
  private readonly diagnostics = vscode.languages.createDiagnosticCollection('rankscope-opencl');
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;

  constructor(shell: Shell) {
    shell.own(
      this.diagnostics,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      shell.onDidChangeJobs(() => this.diagnostics.clear()),
    );
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.path) ?? '';
  }

  /** Opens a program's source. For a kernel, opens its program's source at the kernel. */
  async showSource(target: ObjectTarget): Promise<void> {
    const { object } = target;
    const program = object.kind === 'kernel' ? object.parent : object;
    if (!program?.source) {
      throw new UserError(
        'This program has no source in the recording.',
        'Only one made by clCreateProgramWithSource, of up to 1 MiB, has.',
      );
    }
    const name = object.properties.name?.replace(/\W/g, '');
    const line = name
      ? program.source.split('\n').findIndex((text) => new RegExp(`\\b${name}\\s*\\(`).test(text))
      : 0;
    const uri = await this.show({ ...target, object: program }, 'cl', program.source, Math.max(0, line));
    const entries = readLog(program.build?.log ?? '').filter(({ file, line: at }) => file === null && at > 0);
    const { Error, Warning } = vscode.DiagnosticSeverity;
    this.diagnostics.set(
      uri,
      entries.map(
        ({ line: at, message, severity }) =>
          new vscode.Diagnostic(
            new vscode.Range(at - 1, 0, at - 1, END_OF_LINE),
            message,
            severity === 'error' ? Error : Warning,
          ),
      ),
    );
  }

  async showBuildLog(target: ObjectTarget): Promise<void> {
    await this.show(target, 'log', target.object.build?.log ?? '', 0);
  }

  private async show(
    { job, clProcess, object }: ObjectTarget,
    extension: string,
    text: string,
    line: number,
  ): Promise<vscode.Uri> {
    const uri = vscode.Uri.from({
      scheme: SCHEME,
      path: `/job ${job.id}/process ${clProcess.process.id}/program ${object.id}.${extension}`,
    });
    this.texts.set(uri.path, text);
    this.changed.fire(uri);
    await vscode.window.showTextDocument(uri, { selection: new vscode.Range(line, 0, line, 0) });
    return uri;
  }
}
