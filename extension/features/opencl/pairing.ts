import type { CallSite } from '../../core/call-site';
import { groupBy } from '../../core/collections';
import { lineKeyOf } from '../../core/sites';
import type { OpenClObject } from './object';
import type { OpenClProcess } from './processes';

export interface ProcessBuffer extends OpenClProcess {
  readonly object: OpenClObject;
}

type Trait = (buffer: ProcessBuffer) => string;

/**
 * Groups corresponding buffers across ranks: those created on the same line and first passed as the same
 * kernel argument. A group has at most one buffer of each process. An ambiguous buffer gets its own group.
 */
export function pairBuffers(clProcesses: readonly OpenClProcess[]): ProcessBuffer[][] {
  const buffers = clProcesses.flatMap(({ process, registry }) =>
    [...registry.objects]
      .filter(({ kind }) => kind === 'buffer')
      .map((object) => ({ process, registry, object })),
  );
  const launched = new Map(clProcesses.map(({ registry }) => [registry, registry.activity.launchedKernels]));
  return split(buffers, ({ object }) => lineOf(object.site)).flatMap((fromLine) => {
    // Ignore kernels that only some ranks run, such as one for a boundary.
    const sets = [...new Set(fromLine.map(({ registry }) => launched.get(registry)))];
    const common = new Set([...(sets[0] ?? [])].filter((name) => sets.every((set) => set?.has(name))));
    const roles = groupBy(fromLine, (buffer) => argumentOf(buffer, (name) => common.has(name)));
    return [...roles].flatMap(([role, alike]) =>
      (role !== '' || isOneEach(alike) ? [alike] : split(alike, firstUseOf)).flatMap((group) =>
        pairAlike(group, [callPathOf, sizeOf]),
      ),
    );
  });
}

/**
 * Pairs buffers by creation order if every rank has the same number; otherwise splits them by the next trait.
 */
function pairAlike(buffers: ProcessBuffer[], [trait, ...others]: readonly Trait[]): ProcessBuffer[][] {
  const byProcess = split(buffers, ({ process }) => `${process.id}`);
  const [first = []] = byProcess;
  if (byProcess.every(({ length }) => length === first.length))
    return first.map((_, index) => byProcess.flatMap((own) => own[index] ?? []));
  return trait
    ? split(buffers, trait).flatMap((group) => pairAlike(group, others))
    : buffers.map((one) => [one]);
}

function split(buffers: readonly ProcessBuffer[], trait: Trait): ProcessBuffer[][] {
  return [...groupBy(buffers, trait).values()];
}

/** Ranks may reach one helper by different paths. */
function lineOf(site: CallSite | null | undefined): string {
  return site ? lineKeyOf(site) : '';
}

function isOneEach(buffers: readonly ProcessBuffer[]): boolean {
  return new Set(buffers.map(({ process }) => process)).size === buffers.length;
}

function argumentOf({ registry, object }: ProcessBuffer, counts: (kernel: string) => boolean): string {
  const binding = registry.activity
    .bindingsOf(object)
    .find(({ kernel }) => counts(kernel.properties.name ?? ''));
  return binding ? `${binding.kernel.properties.name ?? ''} ${binding.index}` : '';
}

const firstUseOf: Trait = (buffer) =>
  argumentOf(buffer, () => true) || lineOf(buffer.registry.activity.firstTransferOf(buffer.object)?.site);

/** The callers of a helper share its line, but not its path. */
const callPathOf: Trait = ({ object }) => object.site?.frames.map(({ offset }) => offset).join() ?? '';

const sizeOf: Trait = ({ object }) => `${object.properties.size ?? 0}`;
