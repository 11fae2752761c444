import type { CallSite } from './call-site';

/** The file of the site's machine code, if it has no source line. */
export function moduleOf(site: CallSite | null | undefined): string | undefined {
  return site?.location ? undefined : site?.frames[0]?.module;
}

/** In a shared library without debug information, and so most likely not the user's to change. */
export function isInForeignCode(site: CallSite): boolean {
  return /\.so(\.|$)/.test(moduleOf(site) ?? '');
}

/** In a language's binding of MPI, which passes on the data of the user's script and has none of its own. */
export function isInScript({ frames }: CallSite): boolean {
  return /\/mpi4py\/|\/(libffi|libmpi_java|Rmpi)[.-][^/]*$/.test(frames[0]?.module ?? '');
}
