import { callOf } from '../../../core/calls';
import type { Check } from '../../../core/checks/check';
import type { Finding } from '../../../core/finding';
import type { Process } from '../../../core/job';
import { Pacer } from '../../../core/pacer';
import { sortedRanks } from '../../../core/rank-set';
import type { Recording } from '../../../core/recording';
import { moduleOf } from '../../../core/sites';
import { distinctLocations } from '../../../core/source';
import { stacksOf } from '../../../core/stack';
import { misplacementOf } from '../../../core/windows';
import { reductionSites } from '../calls';
import { findReductions } from '../search';
import { FindingContext } from './context';
import { type Evidence, inspect } from './inspect';

const MAX_CHECKED_OF_SITE = 64;

/** Compares a window with what its accumulates should have made of it. Only an ended job shows that no others took part. */
export const checkAccumulates: Check = (recording) => {
  let findings: Finding[] | undefined;
  return async ({ signal } = {}) => {
    if (recording.snapshot.complete) findings ??= await wrongResults(recording, signal);
    return { findings: findings ?? [], unchecked: [] };
  };
};

async function wrongResults(recording: Recording, signal?: AbortSignal): Promise<Finding[]> {
  const { snapshot } = recording;
  const hasFences = snapshot.processes.some(({ sites }) =>
    sites.some(({ site }) => callOf(site).synchronisation === 'fence'),
  );
  // A buffer that changed before its call was complete has a finding of its own.
  const hasRace = snapshot.processes.some(({ metadata }) => metadata.about('window.buffer').length > 0);
  if (!hasFences || hasRace || snapshot.dropped > 0) return [];
  const pacer = new Pacer();
  const findings = new Map<string, Finding>();
  for (const { key } of reductionSites(snapshot).filter((site) => callOf(site).accumulates)) {
    let checked = 0;
    for await (const reduction of findReductions(recording, { sites: [key], pacer })) {
      const wrong =
        reduction.window?.before && (await inspect(recording, reduction, pacer)).symptoms.get('wrong');
      if (wrong) findings.set(reduction.capture.site.key, findingOf(wrong, snapshot.processes));
      if (wrong || ++checked === MAX_CHECKED_OF_SITE || signal?.aborted) break;
    }
  }
  return [...findings.values()];
}

function findingOf(evidence: Evidence, processes: readonly Process[]): Finding {
  const { chunk, rows } = evidence;
  const { capture, members, communicator } = chunk.reduction;
  const context = new FindingContext(evidence, capture);
  const inputs = chunk.rows.filter(({ member }) => member.contributes);
  const target = `rank ${capture.peer ?? '?'}`;
  const fence = rows[0]?.member.receive?.site;
  const isMisplaced = misplacementOf(processes, communicator) !== undefined;
  // Libraries are known to get other operators wrong, and padded types.
  const isOwners =
    !isMisplaced && ['MPI_SUM', 'MPI_PROD'].includes(context.op) && chunk.cell.kind === 'scalar';
  const library = capture.process.mpi?.library ?? 'the MPI library';
  let cause = `Unless ${target} stores to these bytes between the same two fences, ${library} is at fault.`;
  if (isOwners)
    cause = `Most likely ${target} changes these bytes between the same two fences. Move the store out of that epoch.`;
  if (isMisplaced)
    cause = `Most likely ${library} has misplaced the window. Allocate a multiple of 16 bytes on each rank, or use MPICH 5.`;
  return {
    kind: isOwners ? 'rma-race' : 'reduction-wrong-result',
    severity: isMisplaced ? 'info' : 'error',
    ranks: sortedRanks(members.map(({ rank }) => rank)),
    message:
      `${context.op} of ${context.type} in ${context.call}: ${context.element} comes out wrong in ${target}'s window, as ` +
      `${context.text(rows[0], 'result')}, where ${context.expectation.expected} is expected from the window's ` +
      `${context.text(chunk.before, 'input')} and the inputs (${context.values(inputs, 'input')}).${context.others} ` +
      cause,
    locations: distinctLocations([
      ...inputs.map(({ member }) => member.send?.site.location),
      fence?.location,
    ]),
    module: moduleOf(capture.site),
    stacks: stacksOf(inputs.map(({ member }) => ({ rank: member.rank, site: member.send?.site }))),
    siteKey: capture.site.key,
  };
}
