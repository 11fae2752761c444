import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Finding } from '../model/finding';
import type { JobSnapshot } from '../model/job';
import type { SourceLocation } from '../model/source';
import type { Verdict } from '../recording/suppressions';

const LEVELS = { error: 'error', warning: 'warning', info: 'note' };
const ROOT_ID = 'SRCROOT';

/** SARIF 2.1.0. Files under `root` are given relative to it, as code-scanning services need them. */
export function toSarif(job: JobSnapshot, verdict: Verdict, root: string): object {
  const all = [...verdict.findings, ...verdict.suppressed];
  const kinds = [...new Set(all.map(({ kind }) => kind))];
  const rootUri = pathToFileURL(path.join(root, '/')).href;
  const locate = ({ file, line }: SourceLocation): object => {
    const uri = pathToFileURL(path.resolve(root, file)).href;
    const artifactLocation = uri.startsWith(rootUri)
      ? { uri: uri.slice(rootUri.length).replaceAll(':', '%3A'), uriBaseId: ROOT_ID }
      : { uri };
    return { physicalLocation: { artifactLocation, ...(line > 0 && { region: { startLine: line } }) } };
  };
  const toResult = (finding: Finding, index: number): object => ({
    ruleId: finding.kind,
    ruleIndex: kinds.indexOf(finding.kind),
    level: LEVELS[finding.severity],
    message: toMessage([finding.message, ...(finding.details ?? [])].join('\n')),
    locations: finding.locations.slice(0, 1).map(locate),
    relatedLocations: finding.locations.slice(1).map((location, id) => ({ id, ...locate(location) })),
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
        toolExecutionNotifications: notices.map((text) => ({ level: 'note', message: toMessage(text) })),
      },
    ],
    results: all.map(toResult),
  };
  return { $schema: 'https://json.schemastore.org/sarif-2.1.0.json', version: '2.1.0', runs: [run] };
}

/** In SARIF, `[text](target)` is a link, which a name from a recording must not become. */
function toMessage(text: string): object {
  return { text: text.replaceAll('](', '] (') };
}
