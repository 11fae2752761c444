// Real MPI libraries under other names, or with an export hidden.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { MPICH, scratch } from './programs';

const output = (...words) =>
  execFileSync(words[0], words.slice(1), { encoding: 'utf8', timeout: 60_000 }).trim();

export const systemLibrary = (name) => path.resolve(output('cc', `-print-file-name=${name}`));

/** Debian's MPICH as a vendor would ship it: `libmpi_cray.so.12` and `libmpifort_cray.so.12`, for one. */
export function renamedMpich(suffix) {
  const folder = scratch('mpi');
  const [c, fortran] = [`libmpi_${suffix}.so.12`, `libmpifort_${suffix}.so.12`];
  const rename = (from, to, ...changes) =>
    output(
      'patchelf',
      '--set-soname',
      to,
      ...changes,
      '--output',
      path.join(folder, to),
      systemLibrary(from),
    );
  rename('libmpich.so.12', c);
  rename('libmpichfort.so.12', fortran);
  output('patchelf', '--replace-needed', 'libmpich.so.12', c, path.join(folder, fortran));
  return {
    ...MPICH,
    compilers: {},
    library: path.join(folder, c),
    linkFlags: [
      output('pkg-config', '--cflags-only-I', 'mpich'),
      ...[fortran, c].map((name) => path.join(folder, name)),
      `-Wl,--disable-new-dtags,-rpath,${folder}`,
    ],
  };
}

/** Copies a library to a new folder, with another name for one of its exports. Returns the folder. */
export function withoutExport(file, name) {
  const bytes = readFileSync(file);
  const end = bytes.indexOf(`${name}\0`) + name.length;
  assert.ok(end > name.length);
  // The new name has the old one's hash, so the library's symbol table stays sound.
  bytes[end - 2] += 1;
  bytes[end - 1] -= 33;
  const folder = scratch('library');
  writeFileSync(path.join(folder, path.basename(file)), bytes);
  return folder;
}
