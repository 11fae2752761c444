// Decides whose code a frame is. docs/reference/call-paths.md states these rules for users.
import path from 'node:path';
import type { CodeRules } from '../../core/source';
import { baseName } from '../../core/wording';
import { isLibraryCode, isLibraryModule, isLibrarySource } from './library-code';
import type { Place } from './schemas';

export const NO_RULES: CodeRules = { own: [], library: [] };

/** Where package managers and vendors install libraries. */
const INSTALLED = [
  /^\/(usr\/(local\/)?)?lib(64)?\//,
  /^\/opt\/(intel|nvidia|cray|rocm|ohpc|conda)\b/,
  /^\/(nix|gnu)\/store\/|^\/cvmfs\//,
  /\/(site|dist)-packages\/|\/lib\/python\d[\d.]*t?\//,
  /\/(\.?conda|(ana|mini)conda\d?|(mini|mamba)forge\d?|\.?(micro)?mamba|\.pixi|easybuild|opt\/spack)\//,
];
/** Sources that a build has fetched for itself. */
const FETCHED = /\/(_deps|externalpackages|spack-stage|conda-bld|vcpkg_installed|\.conan2?)\//;
/** Libraries that users often build for themselves, with `-g`, and do not work on. */
const WELL_KNOWN =
  /^lib(petsc|slepc|HYPRE|hdf5|p?netcdf|adios2|scalapack|blacs|fftw3|(par)?metis|(pt)?scotch|superlu|[sdcz]?mumps|p4est|sundials|teuchos|[te]petra|zoltan|kokkos|caf_mpi|clblast)/;
/**
 * Python's own modules, code that a library generates (`<pyopencl invoker for 'k'>`), the scripts that pip writes to
 * start a program, and Cython sources that are not here.
 */
const NOT_A_SCRIPT =
  /^<(?!string>|stdin>|i?python-input|console>)|\/bin\/[^/.]+$|^[^/].*\.p(yx|x[di](\.in)?)$|^<?stringsource>?$/;

/** `module` is null for a frame of Python's. */
export function isOwnCode(module: string | null, place: Place, rules: CodeRules): boolean {
  const file = place.file && path.normalize(place.file);
  // A library's header is no part of the module that it is compiled into.
  const holder = module === null || isLibrarySource(file) ? '' : module;
  const [own, library] = [longestMatch(rules.own, file, holder), longestMatch(rules.library, file, holder)];
  if (own + library > 0) return own >= library;
  if (module === null) return !isInstalled(file) && !NOT_A_SCRIPT.test(file);
  if (!module || isLibraryModule(module) || isLibraryCode(module, place) || FETCHED.test(file)) return false;
  const isShared = /\.so(\.|$)/.test(module);
  return !isShared || (file !== '' && !isInstalled(module) && !WELL_KNOWN.test(baseName(module)));
}

export function isInstalled(file: string): boolean {
  return INSTALLED.some((pattern) => pattern.test(file));
}

/** The length of the longest entry that names the file, the module or a folder of either; else 0. */
function longestMatch(entries: readonly string[], file: string, module: string): number {
  let longest = 0;
  for (const entry of entries) {
    const whole = path.join('/', entry, '/').normalize();
    const holds = (within: string): boolean => {
      const index = `${within}/`.normalize().indexOf(whole);
      return within !== '' && (entry.startsWith('/') ? index === 0 : index >= 0);
    };
    const isName = baseName(module).startsWith(entry) && /^[._-]/.test(baseName(module).slice(entry.length));
    if (entry !== '' && (isName || holds(file) || holds(module))) longest = Math.max(longest, whole.length);
  }
  return longest;
}

/** An entry that begins with a dot and a slash, or is a dot, is relative to `folder`. */
export function resolveRules({ own, library }: CodeRules, folder: string): CodeRules {
  const resolve = (entry: string): string =>
    /^\.\.?(\/|$)/.test(entry) ? path.resolve(folder, entry) : entry;
  return { own: own.map(resolve), library: library.map(resolve) };
}

/** Of two entries that are the same, the later holds. */
export function mergeRules(earlier: CodeRules = NO_RULES, later: CodeRules = NO_RULES): CodeRules {
  return {
    own: [...earlier.own.filter((entry) => !later.library.includes(entry)), ...later.own],
    library: [...earlier.library, ...later.library],
  };
}
