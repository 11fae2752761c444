import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../support/programs';

const NATIVE = path.join(ROOT, 'dist', 'native');
const PARTS = readdirSync(NATIVE);
const C_LIBRARY = /^(lib(c|m|dl|rt|pthread|gcc_s)\.so|ld-linux)/;

/** The first group of each match in what readelf prints of a part. */
function elfEntries(part, option, pattern) {
  const text = execFileSync('readelf', ['--wide', option, path.join(NATIVE, part)], { encoding: 'utf8' });
  return [...text.matchAll(pattern)].map(([, fact]) => fact);
}

const needs = (part) => elfEntries(part, '--dynamic', /\(NEEDED\).*\[(.*)\]/g);

describe('the native parts on an old system', () => {
  for (const part of PARTS) {
    it(`${part} needs no glibc newer than 2.28, no C++ library and no folder of the build machine`, () => {
      const versions = elfEntries(part, '--version-info', /Name: GLIBC_(\S+)/g);
      assert.ok(versions.length > 0);
      assert.deepEqual(
        versions.filter((version) => !(Number(version.split('.')[1]) <= 28)),
        [],
      );
      assert.ok(!needs(part).some((library) => library.startsWith('libstdc++')));
      assert.deepEqual(elfEntries(part, '--dynamic', /PATH\).*\[(.*)\]/g), ['$ORIGIN']);
    });
  }

  it('the relay needs only the C library', () => {
    assert.deepEqual(
      needs('rankscope-relay').filter((library) => !C_LIBRARY.test(library) || library.includes('gcc_s')),
      [],
    );
  });

  it('the probe brings only the C library into the job, with no C++ runtime linked in', () => {
    const probes = PARTS.filter((part) => part.startsWith('librankscope'));
    assert.equal(probes.length, 6);
    for (const probe of probes) {
      assert.deepEqual(
        needs(probe).filter((library) => !C_LIBRARY.test(library) && !probes.includes(library)),
        [],
      );
      assert.deepEqual(
        elfEntries(probe, '--syms', / (__gxx_personality\w+|__cxa_(throw|guard)\w*|_Zn[wa]m)\b/g),
        [],
      );
    }
  });
});
