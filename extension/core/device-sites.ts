import type { CallSite } from './call-site';
import type { Process } from './job';

/** The sites that have passed MPI a buffer in GPU memory. The probe does not screen its values. */
export function deviceSitesOf({ metadata }: Process): CallSite[] {
  return metadata.about('site.device-memory').flatMap(({ site }) => metadata.site(Number(site)) ?? []);
}

export function usesDeviceMemory(processes: readonly Process[]): boolean {
  return processes.some((process) => deviceSitesOf(process).length > 0);
}
