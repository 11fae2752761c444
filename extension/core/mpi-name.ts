/** `Intel MPI 2021.17`, from the first line that `MPI_Get_library_version` gives. */
export function nameOfMpi(version: string): string {
  return version
    .replace(/,.*/, '')
    .replace(/^Intel\(R\) MPI Library ([\d.]+).*/, 'Intel MPI $1')
    .replace(/^MPI VERSION\s*: CRAY MPICH version ([\d.]+).*/, 'Cray MPICH $1')
    .replace(/\s+(v|Version\s*:\s*)(?=\d)/, ' ');
}
