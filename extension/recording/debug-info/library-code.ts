import { baseName } from '../../model/wording';
import type { Place } from './addon';

const LIBRARY_SOURCES = [
  /^\/usr\/(local\/)?(include|lib|lib64)\//,
  /\/include\/(c\+\+|boost)\//,
  /\/boost\/(mpi|compute)\//,
  /\/ompi\/mpi\/cxx\//,
  /\/mpicxx\.h$/,
  /\/(opencl|cl|cl2)\.hpp$/,
];
const RUN_TIMES =
  /^(ld-linux|lib(c|pthread|stdc\+\+|c\+\+|gfortran|gomp|omp|iomp5|ffi|OpenCL|boost_mpi\w*|mpi(_\w+|ch\w*|cxx|fort)?))[.-]/;
/** A demangled template function begins with its return type. */
const LIBRARY_FUNCTIONS = /(^|[ *&])(MPI|PMPI|cl|boost|std|__gnu_cxx)::[\w:~]+\(/;

function withoutTemplateArguments(name: string): string {
  let depth = 0;
  return name.replace(/[<>]|[^<>]+/g, (part) => {
    if (part === '<') depth++;
    const kept = depth === 0 ? part : '';
    if (part === '>' && depth > 0) depth--;
    return kept;
  });
}

/** Whether a place is in a header or run-time that only passes on the user's call. */
export function isLibraryCode(module: string, place: Place): boolean {
  if (RUN_TIMES.test(baseName(module))) return true;
  if (!place.file) return LIBRARY_FUNCTIONS.test(withoutTemplateArguments(place.function));
  return LIBRARY_SOURCES.some((pattern) => pattern.test(place.file));
}
