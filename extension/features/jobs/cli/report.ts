import { type Command, Option } from 'commander';
import { writeFile } from 'node:fs/promises';
import { type CodeFlags, codeRulesOf, libraryCodeOption, ownCodeOption } from '../../../cli/code-options';
import { type Entry, MAX_RANKS_LISTED, printJson, printLines, table } from '../../../cli/output';
import { withProgress } from '../../../cli/progress';
import { byActivity, describeActivity } from '../../../core/activity';
import { describeEvictions } from '../../../core/budget';
import { createAnalyser } from '../../../core/checks/analyser';
import type { FeatureChecks } from '../../../core/checks/check';
import type { Verdict } from '../../../core/checks/verdict';
import { usesDeviceMemory } from '../../../core/device-sites';
import { detailsOf, type Finding } from '../../../core/finding';
import type { JobSnapshot, Process, SiteTotals } from '../../../core/job';
import { countRanks, formatProcesses } from '../../../core/launches';
import { describeOutages } from '../../../core/node-gaps';
import type { Recording } from '../../../core/recording';
import { describeCutPaths, lineKeyOf } from '../../../core/sites';
import { framesToJson, stackToJson } from '../../../core/stack';
import { callsByName, summariseSites, totalsByLine } from '../../../core/totals';
import { unmeasuredSiteKeys } from '../../../core/unmeasured';
import { messageOf, UserError } from '../../../core/user-error';
import { countOf, formatBytes, formatCount, formatSeconds, nameOfCall, placeOf } from '../../../core/wording';
import { openRecording } from '../../../recording/recording';
import { describeChangedSources } from '../../../recording/sources';
import { findFirstNaN } from '../../buffers';
import { toSarif } from '../../findings/io';
import { lastStacks, whereRanksWere } from '../../hangs';
import { TREE_DIRECTIONS, type TreeDirection } from '../call-tree';
import { attachedToJson, describeAttached } from './attached-report';
import { describeCallTree } from './call-tree';
import { applyFailOn, type FailOn, failOnOption } from './fail-on';
import { launchesToJson, listLaunches } from './launch-list';
import { describeFindings, checkAndSuppress } from './summary';
import { type Balance, balanceToJson, balanceToText, readBalance } from './who-is-slow';

const SITES_SHOWN = 20;

interface ReportFlags extends CodeFlags {
  readonly tree?: TreeDirection;
  readonly json?: true;
  readonly sarif?: string;
  readonly allSites?: true;
  readonly allRanks?: true;
  readonly failOn?: FailOn;
}

export function registerReport(program: Command, checks: readonly FeatureChecks[]): void {
  program
    .command('report')
    .description("Show a recording's ranks, who is slow, call sites and findings.")
    .argument('<dir>', 'a recording')
    .option('--json', 'print JSON')
    .option('--sarif <file>', 'also write the findings as SARIF 2.1.0')
    .option('--all-sites', `list every call site, not only the ${SITES_SHOWN} that took longest`)
    .option('--all-ranks', `list each rank, even of more than ${MAX_RANKS_LISTED}`)
    .addOption(
      new Option('--tree [direction]', 'list the calls as a tree of their callers')
        .choices(TREE_DIRECTIONS)
        .preset('top-down'),
    )
    .addOption(failOnOption())
    .addOption(ownCodeOption())
    .addOption(libraryCodeOption())
    .action(async (directory: string, flags: ReportFlags) => {
      const { recording, result, balance } = await withProgress(async (onProgress) => {
        const opened = await openRecording(directory, codeRulesOf(flags));
        return {
          recording: opened,
          result: await checkAndSuppress(opened, () => createAnalyser(opened, checks)({ onProgress })),
          balance: await readBalance(opened, onProgress),
        };
      });
      // Reading buffers for the checks may have met damage, which the next snapshot reports.
      const job = await recording.refresh();
      if (flags.failOn) process.exitCode = applyFailOn(flags.failOn, job, result);
      if (flags.sarif !== undefined) await writeSarif(flags.sarif, toSarif(job, result, process.cwd()));
      const stacks = await lastStacks(recording);
      const { attached } = job.description;
      if (flags.json)
        await printJson({
          ...toJson(job, result),
          balance: balanceToJson(balance),
          ...(attached && attachedToJson(recording, stacks)),
        });
      else if (attached) await printLines(describeAttached(recording, stacks));
      else {
        const changed = await describeChangedSources(recording.sources);
        await printLines(toText(recording, result, balance, whereRanksWere(job, stacks), changed, flags));
      }
    });
}

async function writeSarif(file: string, log: object): Promise<void> {
  await writeFile(file, `${JSON.stringify(log, null, 2)}\n`).catch((error: unknown) => {
    throw new UserError(
      `${file} cannot be written: ${messageOf(error)}.`,
      'Name a file in a writable folder.',
    );
  });
}

function toJson(
  job: JobSnapshot,
  { findings, suppressed, unchecked, unfinished, suppressionFaults }: Verdict,
): object {
  return {
    complete: job.complete,
    exitCode: job.description.end?.exitCode ?? null,
    dropped: job.dropped,
    cut: job.cut,
    phase: job.phase,
    capture: job.description.capture,
    command: job.description.command,
    gaps: job.gaps,
    unchecked,
    unfinishedChecks: unfinished,
    suppressionFaults,
    nodes: job.cluster.nodes,
    launches: launchesToJson(job),
    ranks: job.processes.map(rankToJson),
    findings: findings.map(findingToJson),
    suppressed: suppressed.map(findingToJson),
  };
}

function findingToJson(finding: Finding): object {
  const { kind, severity, ranks, worlds, message, locations, module, stacks = [] } = finding;
  const consequence = finding.parts?.[0];
  const lines = detailsOf(finding);
  const details = lines.length > 0 ? lines : undefined;
  return {
    kind,
    severity,
    ranks,
    worlds,
    message,
    locations,
    module,
    stacks: stacks.map(stackToJson),
    details,
    causes: finding.parts?.slice(1).map(findingToJson),
    consequence: consequence && consequence.kind !== kind ? findingToJson(consequence) : undefined,
  };
}

function rankToJson(process: Process): object {
  const { rank, world, host, pid, state, exitCode, mpi } = process;
  const unmeasured = unmeasuredSiteKeys([process]);
  return {
    rank,
    world,
    host,
    pid,
    state,
    exitCode,
    library: mpi?.library ?? null,
    calls: Object.fromEntries([...callsByName(process)].sort(([a], [b]) => compareNames(a, b))),
    current: process.currentCalls.map(({ site, peer, tag, polling }) => ({
      call: site.call,
      location: site.location,
      peer,
      tag,
      polling,
    })),
    pending: process.pendingRequests.map(({ site, peer, tag }) => ({
      call: site.call,
      location: site.location,
      peer,
      tag,
    })),
    sites: totalsByLine(process).map(({ site, paths, ...totals }) => ({
      call: site.call,
      location: site.location,
      place: placeOf(site),
      method: site.method,
      ...totals,
      unmeasured: unmeasured.has(lineKeyOf(site)) ? true : undefined,
      paths: paths.map(pathToJson),
    })),
  };
}

/** Alphabetical. `localeCompare` takes longer to set up than a small report takes. */
function compareNames(a: string, b: string): number {
  return a.toLowerCase() < b.toLowerCase() ? -1 : 1;
}

function pathToJson({ site, calls, bytesSent, bytesReceived, seconds }: SiteTotals): object {
  return {
    frames: framesToJson(site.stack),
    calls,
    bytesSent,
    bytesReceived,
    seconds,
    cut: site.cut,
    method: site.method,
  };
}

function toText(
  recording: Recording,
  result: Verdict,
  balance: Balance,
  lastPlaces: readonly string[],
  changedSources: readonly string[],
  { allSites, allRanks, tree }: ReportFlags,
): Entry[] {
  const job = recording.snapshot;
  const findings = describeFindings(job, result);
  const tableOfRanks = allRanks || job.processes.length <= MAX_RANKS_LISTED ? rankTable : rankSetTable;
  const listCalls = (): string[] =>
    tree ? describeCallTree(job, tree, allSites ?? false) : siteTable(job, allSites ? Infinity : SITES_SHOWN);
  const sections = [
    [job.description.command.join(' '), describeJob(job), ...job.gaps, ...changedSources],
    listLaunches(job, result, allRanks ? Infinity : MAX_RANKS_LISTED),
    job.processes.length > 0 ? tableOfRanks(job) : [],
    lastPlaces.length > 0 ? [['When the job was stopped:', ...lastPlaces]] : [],
    balanceToText(balance, allRanks ?? false),
    job.processes.length > 0 ? listCalls() : [],
    [
      ...describeSampling(job),
      ...describeCutPaths(job),
      ...describeOutages(job.cluster),
      ...recording.symbolProblems,
      ...result.unchecked,
    ],
    describeFirstNaN(job),
    findings.length > 0 ? findings : ['No findings.'],
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index > 0 ? ['', ...lines] : lines));
}

function describeJob({ description: { end, startedAt }, phase, processes }: JobSnapshot): string {
  const libraries = new Set(processes.flatMap(({ mpi }) => mpi?.library ?? []));
  // A launcher that is told to stop may exit 0.
  const outcome = end
    ? `${end.reason === 'exited' ? `exit code ${end.exitCode}` : 'stopped'} after ${formatSeconds((Date.parse(end.endedAt) - Date.parse(startedAt)) / 1000)}`
    : { running: 'still running', abandoned: 'end unknown', ended: '' }[phase];
  return [countRanks(processes), ...libraries, outcome].join(', ');
}

function rankTable({ processes }: JobSnapshot): string[] {
  const severalWorlds = processes.some(({ world }) => world > 0);
  const rows = processes.map((process) => [
    severalWorlds ? `${process.world}/${process.rank}` : `${process.rank}`,
    process.host,
    `${process.pid}`,
    formatCount(callsOf(process)),
    describeActivity(process),
  ]);
  return table(
    [[severalWorlds ? 'Launch/rank' : 'Rank', 'Host', 'Pid', 'Calls', 'State'], ...rows],
    [0, 2, 3],
  );
}

function rankSetTable({ processes }: JobSnapshot): string[] {
  const rows = [...byActivity(processes)].map(([activity, alike]) => {
    const hosts = new Set(alike.map(({ host }) => host));
    const calls = Float64Array.from(alike, callsOf).sort();
    return [
      formatProcesses(alike),
      hosts.size > 1 ? countOf(hosts.size, 'host') : [...hosts].join(),
      [...new Set([calls[0] ?? 0, calls.at(-1) ?? 0])].map(formatCount).join('–'),
      activity,
    ];
  });
  return [...table([['Ranks', 'Host', 'Calls each', 'State'], ...rows], [2]), '--all-ranks lists each rank.'];
}

function callsOf({ sites }: Process): number {
  return sites.reduce((sum, { calls }) => sum + calls, 0);
}

function siteTable({ processes }: JobSnapshot, most: number): string[] {
  const sites = summariseSites(processes);
  const unmeasured = unmeasuredSiteKeys(processes);
  const bytes = (count: number): string => (count > 0 ? formatBytes(count) : '');
  const rows = sites
    .slice(0, most)
    .map((row) => [
      nameOfCall(row.site),
      placeOf(row.site),
      formatProcesses(row.processes),
      formatCount(row.calls),
      bytes(row.bytesSent),
      unmeasured.has(lineKeyOf(row.site)) ? 'unknown' : bytes(row.bytesReceived),
      formatSeconds(row.seconds),
    ]);
  const rest = sites.length - rows.length;
  return [
    ...table([['Call', 'Where', 'Ranks', 'Calls', 'Sent', 'Received', 'Time'], ...rows], [3, 4, 5, 6]),
    ...(rest > 0 ? [`… and ${countOf(rest, 'more call site')}; --all-sites lists them.`] : []),
  ];
}

function describeFirstNaN(job: JobSnapshot): string[] {
  const { firsts } = findFirstNaN(job);
  return firsts.map(({ sentence }, index) =>
    index === firsts.length - 1 ? `${sentence} "rankscope nan" shows where it went.` : sentence,
  );
}

function describeSampling(job: JobSnapshot): string[] {
  const { dropped, cut, description } = job;
  if (dropped + cut === 0) return [];
  const onDevice = usesDeviceMemory(job.processes);
  const all = onDevice ? 'all that is in host memory' : 'everything';
  const remedy = description.capture === 'full' ? '' : ` "--capture full" keeps ${all}.`;
  const losses = [
    dropped > 0 && `${countOf(dropped, 'call')} left no history`,
    cut > 0 &&
      `${countOf(cut, 'buffer')} kept only ${cut > 1 ? 'their' : 'its'} start${onDevice ? ' or stayed in device memory' : ''}`,
  ];
  return [
    `Counts are exact, but ${losses.filter(Boolean).join(' and ')}.${remedy}`,
    ...describeEvictions(job),
  ];
}
