import path from 'node:path';
import { remember } from '../../core/collections';
import type { SourceLocation } from '../../core/source';
import { baseName } from '../../core/wording';
import { mpiRoleOf } from '../mpi-files';
import type { Place } from './schemas';

const LIBRARY_SOURCES = [
  /^\/usr\/(local\/)?(include|lib|lib64)\//,
  /\/include\/(c\+\+|boost)\//,
  /\/boost\/(mpi|compute)\//,
  /\/ompi\/mpi\/cxx\//,
  /\/<built-in>$/,
  /\/(mpi|mpio|mpi_proto)\.h$/,
  /\/CL\/cl\w*\.h$/,
  /\/mpicxx\.h$/,
  /\/(opencl|cl|cl2)\.hpp$/,
];
const RUN_TIMES =
  /^(ld-linux|lib(c|pthread|stdc\+\+|c\+\+|gfortran|gomp|omp|iomp5|ffi|OpenCL|boost_mpi\w*|mpi_?java))[.-]/;
/** Support libraries that an MPI, an OpenCL driver or a sanitiser loads. */
const HELPERS =
  /^(mca_|lib(open-(pal|rte)|pmix|uc[pst]\b|fabric|event|mca_|pocl|intelocl|gcc_s|[a-z]+san\b))/;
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

/** A job has few modules, and each is asked about for every frame of every call path. */
function oncePerModule(test: (module: string) => boolean): (module: string) => boolean {
  const known = new Map<string, boolean>();
  return (module) => remember(known, module, () => test(module));
}

export const isRunTime = oncePerModule(
  (module) => RUN_TIMES.test(baseName(module)) || mpiRoleOf(module) !== undefined,
);

export const isInterpreter = oncePerModule((module) =>
  /^(lib)?python[\d.]*[dt]?(\.so.*)?$/.test(baseName(module)),
);

export const isProbe = oncePerModule((module) => baseName(module).startsWith('librankscope'));

/** Whether none of a module's code is the user's. */
export const isLibraryModule = oncePerModule(
  (module) => isRunTime(module) || isProbe(module) || isInterpreter(module) || HELPERS.test(baseName(module)),
);

/** Whether a location is in a library header or run-time that only forwards the user's call. */
export function isLibraryCode(module: string, place: Place): boolean {
  if (isRunTime(module)) return true;
  if (!place.file) return LIBRARY_FUNCTIONS.test(withoutTemplateArguments(place.function));
  return isLibrarySource(place.file);
}

export function isLibrarySource(file: string): boolean {
  // Compilers name their own headers through `..`.
  const plain = path.normalize(file);
  return LIBRARY_SOURCES.some((pattern) => pattern.test(plain));
}

/** Null if there is no file or no line. */
export function locationOf({ file, line }: SourceLocation): SourceLocation | null {
  return file && line > 0 ? { file: path.normalize(file), line } : null;
}
