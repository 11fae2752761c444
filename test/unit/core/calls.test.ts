import assert from 'node:assert/strict';
import { callNamed, callOf, isMpiSymbol, keepsBuffers, reductionOf } from '../../../extension/core/calls';
import { kindOf, waitsForOthers } from '../../../extension/features/timeline/call-kinds';
import { siteOf } from '../../support/model-job';

const of = (call) => callOf({ call });

describe('the meaning of a call', () => {
  it('says whether it blocks, whatever its name begins or ends with', () => {
    const forms = {
      blocking: 'MPI_Intercomm_merge MPI_Intercomm_create MPI_Init MPIX_Threadcomm_init MPI_Recv_c',
      nonblocking: 'MPI_Isend_c MPI_Comm_idup_with_info MPIX_Stream_irecv MPI_File_iread MPI_Rput',
      persistent: 'MPI_Send_init MPI_Allreduce_init_c MPIX_Bcast_init MPI_Precv_init',
    };
    for (const [form, calls] of Object.entries(forms))
      for (const call of calls.split(' '))
        assert.deepEqual([of(call).library, of(call).form], ['mpi', form], call);
  });

  it('is the same for the large-count and MPIX_ forms', () => {
    assert.deepEqual(of('MPIX_Allreduce_init'), of('MPI_Allreduce_init'));
    assert.deepEqual(of('MPI_Allreduce_init_c'), of('MPI_Allreduce_init'));
    assert.notEqual(of('MPI_Iallreduce').standardName, of('MPI_Allreduce').standardName);
    assert.equal(reductionOf(siteOf('MPIX_Scan_init')), 'scan');
    assert.equal(reductionOf(siteOf('MPI_Reduce_local')), null);
    assert.equal(of('MPI_Ssend_init_c').sendMode, 'synchronous');
    assert.equal(kindOf(siteOf('MPIX_Stream_recv_c')), 'receive');
    assert.equal(waitsForOthers(siteOf('MPIX_Stream_send')), true);
    assert.equal(waitsForOthers(siteOf('MPI_Bsend_c')), false);
    assert.deepEqual(['MPIX_Stream_send', 'PMPI_Send', 'MPI_SEND'].map(isMpiSymbol), [true, true, false]);
  });

  it('places each buffer where the standard has it', () => {
    const positions = {
      MPI_Recv_c: { receive: 0 },
      MPI_Sendrecv_c: { send: 0, receive: 5 },
      MPIX_Reduce_init: { send: 0, receive: 1 },
      MPI_Igatherv_c: { send: 0, receive: 3 },
      MPI_Neighbor_alltoallw: { send: 0, receive: 4 },
      clEnqueueWriteBuffer: { send: 5 },
      clCreateBuffer: { send: 3 },
    };
    for (const [call, buffers] of Object.entries(positions))
      assert.deepEqual(of(call).buffers, buffers, call);
    for (const call of ['MPI_Win_lock', 'MPI_File_write', 'MPI_Barrier', 'clEnqueueReadImage'])
      assert.equal(keepsBuffers({ call }), false, call);
  });

  it('is empty for a name that no table has', () => {
    const { library, family, collective } = of('MPI_Iallreduce_next');
    assert.deepEqual([library, family, collective], [null, 'other', null]);
  });

  it('is found from what a user types', () => {
    assert.deepEqual(['put', 'mpi_send', 'nothing'].map(callNamed), ['MPI_Put', 'MPI_Send', 'nothing']);
  });
});
