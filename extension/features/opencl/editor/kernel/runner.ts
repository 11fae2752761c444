import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { mkdtemp, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Readable } from 'node:stream';
import * as vscode from 'vscode';
import type { SourceLocation } from '../../../../core/source';
import { errorMessageOf, messageOf, UserError } from '../../../../core/user-error';
import { codeOf } from '../../../../launch/files';
import { leavesOf } from '../../../../layout/leaves';
import type { RequestContext } from '../../../../shell/panel';
import { take } from '../../../buffers';
import { writeExport } from '../../../buffers/io';
import { withIncludes } from '../../io/kernel/includes';
import type { Stage } from '../../io/kernel/messages';
import { runKernel } from '../../io/kernel/run-kernel';
import { findKernels, readParameters } from '../../kernel/kernels';
import type { ShownParameter, ShownRun } from '../../kernel/protocol';
import type { KernelProblem } from '../../kernel/run';
import type { Setup } from '../../kernel/setup';
import { SetupFile, setupFileOf } from '../../kernel/setup-file';
import { Outputs } from './outputs';

const SHOWN_FIELDS = 17;
const STAGES: Readonly<Record<Stage, string>> = {
  building: 'Building…',
  filling: 'Filling the buffers…',
  running: 'Running…',
};

/** The state of Run Kernel for one kernel: its set-up, and the outputs of its last run. */
export class KernelRunner {
  readonly id: string;
  readonly setupFile: string;
  readonly outputs = new Outputs();
  private readonly diagnostics = vscode.languages.createDiagnosticCollection('rankscope-kernel');
  private folder: string | undefined;

  constructor(
    readonly file: string,
    readonly name: string,
  ) {
    this.id = `${file}#${name}`;
    this.setupFile = setupFileOf(file);
  }

  async setup(): Promise<Setup> {
    return this.parse(await this.readSetupFile()).read(this.name);
  }

  async parameters(options: string): Promise<ShownParameter[]> {
    const source = await withIncludes(await this.source(), this.file, options);
    return readParameters(source, this.name, options).map(({ layout, ...rest }) => ({
      ...rest,
      fields: layout && take(leavesOf(layout), SHOWN_FIELDS).map((leaf) => leaf.path),
    }));
  }

  async version({ options, arguments: all = {} }: Setup): Promise<string> {
    const hash = createHash('sha256').update(await withIncludes(await this.source(), this.file, options));
    for (const { fill, file = '' } of Object.values(all)) {
      if (fill !== 'npy') continue;
      const status = await stat(path.resolve(path.dirname(this.file), file.trim())).catch(() => null);
      hash.update(` ${status?.mtimeMs ?? 0}`);
    }
    return hash.digest('hex');
  }

  async run(setup: Setup, { signal, report }: RequestContext): Promise<ShownRun> {
    const unsaved = await this.save(setup);
    const version = await this.version(setup);
    this.diagnostics.clear();
    this.outputs.replace([]);
    const [earlier, folder] = [this.folder, await mkdtemp(path.join(tmpdir(), 'rankscope-kernel-'))];
    this.folder = folder;
    if (earlier) await rm(earlier, { recursive: true, force: true });
    try {
      const { launched, ...run } = await runKernel(
        { file: this.file, source: await this.source(), kernel: this.name, setup, folder },
        { signal, onStage: (stage) => report({ message: STAGES[stage] }) },
      );
      const problems = [...(await this.unusedSettings(setup)), ...run.problems];
      this.mark(problems);
      return {
        ...run,
        version,
        problems: [...unsaved, ...problems],
        launched: launched && { device: launched.device, seconds: launched.seconds },
        outputs: this.outputs.replace(launched?.buffers ?? []),
      };
    } catch (error) {
      await rm(folder, { recursive: true, force: true });
      throw error;
    }
  }

  /** Clears a file's diagnostics, whose line numbers an edit makes stale. */
  forgetProblemsIn(uri: vscode.Uri): void {
    this.diagnostics.delete(uri);
  }

  dispose(): void {
    this.diagnostics.dispose();
    if (this.folder) rmSync(this.folder, { recursive: true, force: true });
  }

  private async source(): Promise<string> {
    return vscode.workspace.openTextDocument(vscode.Uri.file(this.file)).then(
      (document) => document.getText(),
      () => {
        throw new UserError(
          `${this.file} cannot be read.`,
          'If it has moved, run the kernel from its new place.',
        );
      },
    );
  }

  /** A misspelt name would otherwise leave its kernel or argument with the defaults, unnoticed. */
  private async unusedSettings({ options = '' }: Setup): Promise<KernelProblem[]> {
    const source = await withIncludes(await this.source(), this.file, options);
    // The run has already reported this error.
    if (errorMessageOf(() => readParameters(source, this.name, options))) return [];
    const kernels = findKernels(source).map(({ name }) => name);
    return this.parse(await this.readSetupFile())
      .unused(this.name, kernels, readParameters(source, this.name, options))
      .map(({ line, message }) => ({
        severity: 'warning',
        message,
        location: { file: this.setupFile, line },
      }));
  }

  /** Saves the set-up. A failure is only a warning, so that a kernel in a read-only folder still runs. */
  private async save(setup: Setup): Promise<KernelProblem[]> {
    const old = await this.readSetupFile();
    const text = this.parse(old).with(this.name, setup);
    if (text === old) return [];
    return writeExport(this.setupFile, Readable.from([text])).then(
      () => [],
      (error: unknown) => [
        { severity: 'warning', message: `The set-up was not saved. ${messageOf(error)}`, location: null },
      ],
    );
  }

  private readSetupFile(): Promise<string> {
    return readFile(this.setupFile, 'utf8').catch((error: unknown) => {
      if (codeOf(error) === 'ENOENT') return '';
      throw new UserError(
        `${this.setupFile} cannot be read (${codeOf(error) ?? ''}).`,
        'Fix it or remove it.',
      );
    });
  }

  private parse(text: string): SetupFile {
    return new SetupFile(path.basename(this.setupFile), text);
  }

  private mark(problems: readonly KernelProblem[]): void {
    this.diagnostics.set(
      problems.flatMap(({ severity, message, location, other }): [vscode.Uri, vscode.Diagnostic[]][] => {
        if (!location) return [];
        const { uri, range } = wholeLine(location);
        const level =
          severity === 'error' ? vscode.DiagnosticSeverity.Error : vscode.DiagnosticSeverity.Warning;
        const diagnostic = new vscode.Diagnostic(range, message, level);
        diagnostic.source = 'Run Kernel';
        if (other)
          diagnostic.relatedInformation = [
            new vscode.DiagnosticRelatedInformation(wholeLine(other), 'The other access'),
          ];
        return [[uri, [diagnostic]]];
      }),
    );
  }
}

function wholeLine({ file, line }: SourceLocation): vscode.Location {
  const index = Math.max(0, line - 1);
  const document = vscode.workspace.textDocuments.find(({ uri }) => uri.fsPath === file);
  const text = document && index < document.lineCount ? document.lineAt(index).text : undefined;
  const range = new vscode.Range(
    index,
    Math.max(0, text?.search(/\S/) ?? 0),
    index,
    text?.length ?? Number.MAX_SAFE_INTEGER,
  );
  return new vscode.Location(vscode.Uri.file(file), range);
}
