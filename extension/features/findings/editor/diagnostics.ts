import * as vscode from 'vscode';
import type { Finding } from '../../../core/finding';
import { titleOfRanks } from '../../../core/rank-set';
import type { SourceLocation } from '../../../core/source';
import { foldStack, tellingStacks } from '../../../core/stack';
import type { Job } from '../../../shell/job';
import type { Mark } from '../../../shell/job-sources';
import type { Shell } from '../../../shell/shell';

const SCHEME = 'rankscope-findings';
const END_OF_LINE = 1000;
const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  info: vscode.DiagnosticSeverity.Information,
};
const REMARKS = {
  same: '',
  edited: ' (This line has changed since the run.)',
  removed: ' (Its line has been removed since the run.)',
};

export class FindingDiagnostic extends vscode.Diagnostic {
  constructor(
    readonly finding: Finding,
    { line, state }: Mark,
    related: vscode.DiagnosticRelatedInformation[],
  ) {
    super(wholeLine(line), finding.message + REMARKS[state], SEVERITIES[finding.severity]);
    this.source = 'RankScope';
    this.code = finding.kind;
    this.relatedInformation = related;
  }
}

/** Keeps the active job's findings in the Problems panel. */
export class Diagnostics implements vscode.TextDocumentContentProvider {
  private readonly collection = vscode.languages.createDiagnosticCollection('rankscope');
  private readonly listingChanged = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.listingChanged.event;
  /** A finding with no source line on this machine is shown on a line of this read-only text. */
  private listing: string[] = [];
  private analysis: Job['analysis'] | undefined;
  private sourcesVersion: number | undefined;
  private shown = '';

  constructor(private readonly shell: Shell) {
    const update = (): unknown => shell.attempt(() => this.update());
    shell.own(
      this.collection,
      this.listingChanged,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      shell.onDidChangeJobs(update),
      shell.onDidRefresh(update),
    );
  }

  provideTextDocumentContent(): string {
    return this.listing.join('\n');
  }

  private async update(): Promise<void> {
    const job = this.shell.activeJob;
    if (job?.analysis === this.analysis && job?.sources.version === this.sourcesVersion) return;
    [this.analysis, this.sourcesVersion] = [job?.analysis, job?.sources.version];
    const findings = this.analysis?.findings ?? [];
    const state = JSON.stringify([job?.id, this.sourcesVersion, findings]);
    if (state === this.shown) return;
    this.shown = state;
    const places = await Promise.all(
      findings.map(async (finding) => ({
        first: finding.locations[0] && (await job?.sources.locate(finding.locations[0])),
        related: await Promise.all(
          relatedTo(finding).map(async ({ location, text }) => {
            const mark = await job?.sources.locate(location);
            return mark
              ? [
                  new vscode.DiagnosticRelatedInformation(
                    new vscode.Location(mark.uri, wholeLine(mark.line)),
                    text,
                  ),
                ]
              : [];
          }),
        ),
      })),
    );
    if (state !== this.shown) return;

    const listingUri = vscode.Uri.from({
      scheme: SCHEME,
      path: `/${job?.name.replaceAll('/', ' ') ?? ''} (job)`,
    });
    this.listing = [];
    const entries = findings.map((finding, index): [vscode.Uri, vscode.Diagnostic[]] => {
      const { first, related = [] } = places[index] ?? {};
      const mark = first ?? this.list(finding, listingUri);
      return [mark.uri, [new FindingDiagnostic(finding, mark, related.flat())]];
    });
    this.collection.clear();
    this.collection.set(entries);
    this.listingChanged.fire(listingUri);
  }

  private list({ message, locations }: Finding, uri: vscode.Uri): Mark {
    const places = locations.map(({ file, line }) => ` (${file}:${line})`).join('');
    return { uri, line: this.listing.push(`${message}${places}`.replace(/[\r\n]+/g, ' ')), state: 'same' };
  }
}

/** The stacks, innermost first, then the other lines. A library has no line to go to, so it gets its caller's. */
function relatedTo({ locations, stacks = [] }: Finding): { location: SourceLocation; text: string }[] {
  const frames = tellingStacks(stacks).flatMap(({ ranks, frames: unfolded }) =>
    foldStack(unfolded).flatMap(({ text, name, library }, index, all) => {
      const location = all.slice(index).find((frame) => frame.location)?.location;
      const who = stacks.length > 1 ? `${titleOfRanks(ranks)}: ` : '';
      const role = index === 0 ? 'in' : 'called from';
      return location ? [{ location, text: `${who}${role} ${(library ? null : name) ?? text}` }] : [];
    }),
  );
  const isNew = ({ file, line }: SourceLocation): boolean =>
    !frames.some(({ location }) => location.file === file && location.line === line);
  const others = locations.slice(1).filter(isNew);
  return [...frames, ...others.map((location) => ({ location, text: 'Also involved' }))];
}

function wholeLine(line: number): vscode.Range {
  const index = Math.max(0, line - 1);
  return new vscode.Range(index, 0, index, END_OF_LINE);
}
