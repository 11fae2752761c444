import * as v from 'valibot';
import type { CallSite } from '../../../core/call-site';
import type { Check } from '../../../core/checks/check';
import { remember } from '../../../core/collections';
import type { Process } from '../../../core/job';
import { Pacer } from '../../../core/pacer';
import type { ProgramTypes } from '../../../core/program-types';
import { nameRanks } from '../../../core/rank-set';
import { callAt } from '../../../core/wording';
import { isFortran } from '../../../layout/variables/declaration-text';
import { FindingCollector, type Occurrence } from '../finding-collector';
import { newRecords } from '../new-records';
import { explainArgument, explainLiteral } from './compare';
import { parametersOf } from './parameters';

const LENGTH = v.object({
  site: v.number(),
  arrays: v.number(),
  length: v.number(),
  fortranInteger: v.number(),
  looksWide: v.optional(v.array(v.string()), []),
});
type Length = v.InferOutput<typeof LENGTH>;
type Fault = Pick<Occurrence, 'kind' | 'severity' | 'variant' | 'overruns' | 'related'> & {
  readonly text: string;
};

/** Compares the arguments that a call has in the source, other than its buffers, with what MPI takes. */
export const checkDeclarations: Check = (recording) => {
  const collector = new FindingCollector();
  const unreadLengths = newRecords('arguments.length', LENGTH);
  const examined = new Map<number, Set<string>>();
  // Most ranks ask the same.
  const answers = new Map<string, Promise<Fault[]>>();

  const examine = async ({ rank, mpi }: Process, site: CallSite, length?: Length): Promise<void> => {
    if (!mpi || !site.location || parametersOf(site).length === 0) return;
    const key = JSON.stringify([site.key, length && { ...length, site: 0 }]);
    const faults = await remember(answers, key, () => faultsOf(recording.types, site, mpi.family, length));
    for (const { text, ...fault } of faults) {
      const describe = (ranks: readonly number[]): string => `${callAt(site)} on ${nameRanks(ranks)} ${text}`;
      collector.add({ ...fault, sites: [site], ranks: [rank], describe });
    }
  };

  return async ({ signal } = {}) => {
    const pacer = new Pacer();
    const known = answers.size;
    for (const process of recording.snapshot.processes) {
      const keys = remember(examined, process.id, () => new Set());
      const fresh = process.sites.flatMap(({ site }) =>
        keys.has(site.key) ? [] : { site, length: undefined },
      );
      const measured = unreadLengths(process).map((length) => ({
        site: process.metadata.site(length.site),
        length,
      }));
      for (const { site, length } of [...fresh, ...measured]) {
        if (!site || signal?.aborted) continue;
        if (!length) keys.add(site.key);
        await examine(process, site, length);
        if (pacer.due) await pacer.rest();
      }
    }
    if (answers.size > known) await recording.types.save();
    return { findings: collector.findings, unchecked: [] };
  };
};

/** An array is judged only with its `length`, since a call may ignore it. */
async function faultsOf(
  types: ProgramTypes,
  site: CallSite,
  family: NonNullable<Process['mpi']>['family'],
  length?: Length,
): Promise<Fault[]> {
  const parameters = parametersOf(site);
  const written = await types.argumentsOf(site);
  const fortran = isFortran(site.location?.file ?? '');
  // A macro may stand for several arguments. Fortran adds one for the error code.
  if (written.length !== parameters.length && !(fortran && written.length === parameters.length + 1))
    return [];
  const faults: Fault[] = [];
  for (const [position, parameter] of parameters.entries()) {
    const variant = `argument ${position}`;
    if (parameter && 'role' in parameter) {
      const text = explainLiteral(parameter, written[position]?.literal ?? 0, family);
      if (text) faults.push({ kind: 'invalid-argument', severity: 'warning', variant, text });
    } else if (parameter && (fortran || !parameter.isFortranOnly)) {
      if (parameter.arrays !== null && parameter.arrays !== length?.arrays) continue;
      const argument = await types.declarationOf(site, position);
      const use = {
        family,
        isFortran: fortran,
        length: parameter.arrays === null ? 1 : (length?.length ?? 1),
        fortranInteger: length?.fortranInteger ?? 0,
        looksWide: length?.looksWide.includes(parameter.name) ?? false,
      };
      const text = argument && explainArgument(parameter, argument, use);
      if (text)
        faults.push({
          kind: 'layout-mismatch',
          severity: 'error',
          variant,
          overruns: true,
          related: argument.declaredAt,
          text,
        });
    }
  }
  return faults;
}
