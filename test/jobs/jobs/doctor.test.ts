import assert from 'node:assert/strict';
import { readdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { rankscope } from '../../support/cli';
import { writeScript } from '../../support/processes';
import { scratch } from '../../support/programs';

function doctor(env, ...flags) {
  const state = scratch();
  const result = rankscope(['doctor', ...flags], { env: { XDG_STATE_HOME: state, ...env } });
  assert.deepEqual(readdirSync(path.join(state, 'rankscope')), []);
  return result;
}

describe('rankscope doctor', () => {
  it('runs a job on each MPI and lists the OpenCL platforms', () => {
    const { status, stdout } = doctor({ PATH: '/usr/bin' }, '--json');
    const { ok, checks } = JSON.parse(stdout);
    const named = Object.fromEntries(checks.map((check) => [check.name, check]));
    assert.deepEqual([status, ok], [0, true], stdout);
    for (const name of ['Open MPI', 'MPICH'])
      assert.match(named[name].detail, new RegExp(`${name} \\d.*both were observed`));
    assert.match(named.OpenCL.detail, /Portable Computing Language/);
    assert.match(named.gdb.detail, /^GNU gdb.*with Python/);
    assert.equal(named['Source lines'].status, 'ok');
  });

  it('names the packages for what is missing', () => {
    const { status, stdout } = doctor({ PATH: scratch(), OCL_ICD_VENDORS: scratch() });
    assert.equal(status, 0);
    assert.match(stdout, /^warning +MPI .*\n.*openmpi-bin or mpich/m);
    assert.match(stdout, /^warning +OpenCL .*pocl-opencl-icd/m);
    assert.match(stdout, /^warning +gdb .*\n.*the package is gdb/m);
  });

  it('fails when mpicc and mpirun come from different MPIs', () => {
    const folder = path.dirname(writeScript('#!/bin/sh\nPATH=/usr/bin exec mpicc.openmpi "$@"\n', 'mpicc'));
    symlinkSync('/usr/bin/mpirun.mpich', path.join(folder, 'mpirun'));
    for (const tool of ['hydra_pmi_proxy', 'orted', 'ssh'])
      symlinkSync(`/usr/bin/${tool}`, path.join(folder, tool));
    const { status, stdout } = doctor({ PATH: folder });
    assert.match(stdout, /^error +MPICH .*separate jobs of one rank/m);
    assert.equal(status, 1);
  });
});
