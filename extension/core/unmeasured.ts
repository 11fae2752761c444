import type { MetadataLog, Process } from './job';
import { lineKeyOf } from './sites';

/** The probe's numbers of the sites whose receives the library did not measure, as MPICH does not for `MPI_Isendrecv`. */
export function unmeasuredSites(metadata: MetadataLog): unknown[] {
  return metadata.about('site.unmeasured').map(({ site }) => site);
}

/** The lines, by `lineKeyOf`, whose totals lack some of the bytes that they received. */
export function unmeasuredSiteKeys(processes: readonly Process[]): Set<string> {
  return new Set(
    processes.flatMap(({ metadata }) =>
      unmeasuredSites(metadata)
        .flatMap((site) => metadata.site(Number(site)) ?? [])
        .map(lineKeyOf),
    ),
  );
}
