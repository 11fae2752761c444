import { existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import * as vscode from 'vscode';
import { remember } from '../core/collections';
import { hashLines, mapLines, type MappedLine } from '../core/line-map';
import {
  describeSources,
  type RecordedSource,
  type RecordedSources,
  type SourceState,
  stateOfSource,
} from '../core/recorded-sources';
import type { SourceLocation } from '../core/source';
import { hashFile } from '../recording/sources';
import { findSource } from './find-source';

/** Where a line of the run is now. */
export interface Mark extends MappedLine {
  readonly uri: vscode.Uri;
}

/** One of the job's source files as it is now: in its editor, or else on disk. */
class SourceFile {
  state: SourceState = 'same';
  /** Changes whenever a line has moved. */
  signature = '';
  private lines: MappedLine[] | null = null;
  /** What was last compared: a version of a document, or the time and size of the file. */
  private seen: { readonly document?: vscode.TextDocument; readonly version: number | string } | undefined;
  private readonly before: number[];

  /** Without `recorded`, lines are followed from the text on disk. */
  constructor(
    readonly uri: vscode.Uri,
    private readonly recorded: RecordedSource | undefined,
    onDisk: number[],
  ) {
    this.before = recorded?.lines ?? onDisk;
    this.compare(onDisk);
    this.followEditor();
  }

  markOf(line: number): Mark {
    this.followEditor();
    return { uri: this.uri, line, state: 'same', ...this.lines?.[line - 1] };
  }

  async reread(): Promise<void> {
    if (this.followEditor()) return;
    const status = await stat(this.uri.fsPath).catch(() => undefined);
    const version = status && `${status.mtimeMs} ${status.size}`;
    if (!version || version === this.seen?.version) return;
    const onDisk = await hashFile(this.uri.fsPath);
    if (!onDisk || this.followEditor()) return;
    this.seen = { version };
    this.compare(onDisk);
  }

  /** False if the disk counts. A document outlives its editor, and may then fall behind its file. */
  private followEditor(): boolean {
    const document = vscode.workspace.textDocuments.find(
      (one) =>
        one.uri.toString() === this.uri.toString() &&
        (one.isDirty || vscode.window.visibleTextEditors.some((editor) => editor.document === one)),
    );
    if (document && (document !== this.seen?.document || document.version !== this.seen.version)) {
      this.seen = { document, version: document.version };
      this.compare(hashLines(document.getText()));
    }
    return document !== undefined;
  }

  private compare(now: number[]): void {
    this.lines = mapLines(this.before, now);
    this.state = this.lines ? stateOfSource(this.recorded, now) : 'unknown';
    this.signature = JSON.stringify([this.state, this.lines]);
  }
}

/** Leads from the lines that a job recorded to the same code in today's sources. */
export class JobSources {
  /** Grows when a mark has moved or a notice has changed. */
  version = 0;
  private filesTaken = 0;
  private readonly lookups = new Map<string, Promise<SourceFile | undefined>>();
  private readonly found = new Map<string, { readonly source: SourceFile; announced: string }>();

  constructor(
    private readonly recorded: RecordedSources,
    private readonly onChange: () => void,
  ) {}

  /** That the recording is older than its sources. */
  get warnings(): string[] {
    return [...this.describe('changed'), ...this.describe('unknown')];
  }

  /** A copy or a checkout also makes a file newer, so this is no warning. */
  get doubts(): string[] {
    return this.describe('newer-than-program');
  }

  /** Undefined if the file is not on this machine. */
  async locate({ file, line }: SourceLocation): Promise<Mark | undefined> {
    return (await this.lookUp(file))?.markOf(line);
  }

  /** Like `locate`, but it searches again for a file that was missing or has moved. */
  async locateAnew(location: SourceLocation): Promise<Mark | undefined> {
    const known = await this.lookUp(location.file);
    if (known?.uri.fsPath === (await findSource(location.file))?.fsPath) await known?.reread();
    else this.lookups.delete(location.file);
    return this.locate(location);
  }

  /** Takes in the files that the job has reached since the last call. One that takes a search waits until it is needed. */
  async findNew(): Promise<void> {
    const reached = [...this.recorded.files].slice(this.filesTaken);
    this.filesTaken += reached.length;
    for (const file of reached) if (existsSync(file)) await this.lookUp(file);
  }

  /** Has the files that were not on this machine searched for again, when they are next needed. */
  forgetMissing(): void {
    for (const file of this.lookups.keys()) if (!this.found.has(file)) this.lookups.delete(file);
  }

  /** Compares the files at these paths again, or all. */
  async reread(paths?: ReadonlySet<string>): Promise<void> {
    for (const entry of this.found.values()) {
      if (paths && !paths.has(entry.source.uri.fsPath)) continue;
      await entry.source.reread();
      if (entry.announced === entry.source.signature) continue;
      entry.announced = entry.source.signature;
      this.announce();
    }
  }

  private lookUp(file: string): Promise<SourceFile | undefined> {
    return remember(this.lookups, file, async () => {
      const uri = await findSource(file);
      if (!uri) return undefined;
      const recorded = (await this.recorded.get(file)) ?? (await this.recorded.get(uri.fsPath));
      const source = new SourceFile(uri, recorded, (await hashFile(uri.fsPath)) ?? []);
      this.found.set(file, { source, announced: source.signature });
      if (source.state !== 'same') this.announce();
      return source;
    });
  }

  private announce(): void {
    this.version++;
    this.onChange();
  }

  private describe(state: Exclude<SourceState, 'same'>): string[] {
    return describeSources(
      [...this.found].map(([file, { source }]) => [file, source.state]),
      state,
    );
  }
}
