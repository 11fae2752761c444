import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Verdict } from '../../../core/checks/verdict';
import { detailsOf, type Finding } from '../../../core/finding';
import type { JobSnapshot } from '../../../core/job';
import { printable, withoutLinks } from '../../../core/printable';
import { titleOfRanks } from '../../../core/rank-set';
import type { SourceLocation } from '../../../core/source';
import { foldStack, type RankStack } from '../../../core/stack';

const LEVELS = { error: 'error', warning: 'warning', info: 'note' };
const ROOT_ID = 'SRCROOT';
const IN_PLACE_OF_HINT = '"rankscope report" gives the cause.';

/** SARIF 2.1.0. Files under `root` are given relative to it, as code-scanning services need them. */
export function toSarif(job: JobSnapshot, verdict: Verdict, root: string): object {
  const all = [...verdict.findings, ...verdict.suppressed];
  const kinds = [...new Set(all.map(({ kind }) => kind))];
  const rootUri = pathToFileURL(path.join(root, '/')).href;
  const locate = ({ file, line }: SourceLocation): object => {
    const uri = file === './' ? rootUri : pathToFileURL(path.resolve(root, file)).href;
    const artifactLocation = uri.startsWith(rootUri)
      ? { uri: uri.slice(rootUri.length).replaceAll(':', '%3A') || './', uriBaseId: ROOT_ID }
      : { uri };
    return { physicalLocation: { artifactLocation, ...(line > 0 && { region: { startLine: line } }) } };
  };
  // A hint may quote the launch line, any word of which may be a secret.
  const withoutHints = (text: string): string =>
    job.description.hints.reduce((rest, hint) => rest.replaceAll(hint, IN_PLACE_OF_HINT), text);
  const toStack = (stack: RankStack): object => ({
    message: toMessage([titleOfRanks(stack.ranks)]),
    frames: foldStack(stack.frames).map(({ text, name, location }) => ({
      location: {
        ...(location && locate(location)),
        ...(name && { logicalLocations: [{ name, kind: 'function' }] }),
        message: toMessage([text]),
      },
    })),
  });
  const toResult = (finding: Finding, index: number): object => ({
    ruleId: finding.kind,
    ruleIndex: kinds.indexOf(finding.kind),
    level: LEVELS[finding.severity],
    message: toMessage([finding.message, ...detailsOf(finding)].map(withoutHints)),
    locations: [locate(finding.locations[0] ?? { file: fileWithoutLine(job, finding), line: 0 })],
    relatedLocations: finding.locations.slice(1).map((location, id) => ({ id, ...locate(location) })),
    stacks: finding.stacks?.map(toStack),
    suppressions: index < verdict.findings.length ? [] : [{ kind: 'external' }],
    properties: { ranks: finding.ranks },
  });
  const notices = [...job.gaps, ...verdict.unchecked, ...verdict.suppressionFaults];
  const run = {
    tool: { driver: { name: 'RankScope', rules: kinds.map((id) => ({ id })) } },
    originalUriBaseIds: { [ROOT_ID]: { uri: rootUri } },
    invocations: [
      {
        executionSuccessful: verdict.unfinished.length === 0,
        toolExecutionNotifications: notices.map((text) => ({
          level: 'note',
          message: toMessage([withoutHints(text)]),
        })),
      },
    ],
    results: all.map(toResult),
  };
  return { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
}

/** Code-scanning services refuse a result with no location, so use the library, else the program, else the root. */
function fileWithoutLine({ processes }: JobSnapshot, { module, ranks }: Finding): string {
  const process = processes.find(({ rank }) => ranks.includes(rank)) ?? processes[0];
  return module || process?.executable || './';
}

/** A single brace would begin a placeholder (SARIF 2.1.0, section 3.11.5). */
function toMessage(lines: readonly string[]): object {
  return { text: withoutLinks(lines.map(printable).join('\n')).replace(/[{}]/g, '$&$&') };
}
