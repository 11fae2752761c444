import assert from 'node:assert/strict';
import { matchCalls } from '../../../extension/recording/debug-info/fortran/match-calls';
import { outlineOf } from '../../../extension/recording/debug-info/fortran/outline';
import { sourceFormOf, statementsOf } from '../../../extension/recording/debug-info/fortran/statements';

/** Each call is `symbol@line`, in the order of the code, with the line that gfortran 12 gives it. */
function linesOf(source, calls, file = 'a.f90', producer = '') {
  const outline = outlineOf(statementsOf(source, sourceFormOf(file, producer)));
  const compiled = calls.split(' ').map((call, offset) => {
    const [symbol, line, argument] = call.split('@');
    return { symbol, line: Number(line), offset, arguments: argument ? [argument] : [] };
  });
  return matchCalls(outline, compiled);
}

describe('the line of a Fortran call', () => {
  it('is found in fixed form, past comments, continuations and sequence numbers', () => {
    const source = [
      '      SUBROUTINE STEP',
      '      DO 10 I = 1, N',
      'C     CALL MPI_WAIT(OLD, STATUS, IERR)',
      `${'      CALL MPI_WAIT(A, STATUS, IERR)'.padEnd(72)}STEP0040\r`,
      '      CALL MPI_',
      '     &WAIT(B, STATUS, IERR)',
      '   10 CONTINUE',
      '\tCALL MPI_WAIT(C, STATUS, IERR)',
      '      END',
    ];
    assert.deepEqual(linesOf(source, 'mpi_wait_@7 mpi_wait_@7 mpi_wait_@1', 'a.f'), [4, 6, 8]);
  });

  it('goes by the form that the compiler was told', () => {
    const source = ['program p', 'call MPI_Init(e)', 'end'];
    assert.deepEqual(linesOf(source, 'mpi_init_@1', 'a.f', 'GNU Fortran2008 -ffree-form'), [2]);
  });

  const loop = ['do i = 1, 2', 'call MPI_Wait(a, s, e)', 'call MPI_Wait(b, s, e)', 'end do', 'end'];
  it("is told from that of a loop's last statement, also when the loop is unrolled", () => {
    assert.deepEqual(linesOf(loop, 'mpi_wait_@3 '.repeat(4).trim()), [2, 3, 2, 3]);
  });

  it('stays where it was right', () => {
    assert.deepEqual(linesOf(loop, 'mpi_wait_@2 mpi_wait_@3 mpi_wait_@2 mpi_wait_@3'), [2, 3, 2, 3]);
    const leftOut = loop.toSpliced(1, 1, '#ifdef NEVER', loop[1], '#endif');
    assert.deepEqual(linesOf(leftOut, 'mpi_wait_@5 mpi_wait_@5'), [5, 5]);
    const condition = ['program p', 'if (norm(x) > 1) then', 'call gsum(x, e)', 'end if', 'end'];
    assert.deepEqual(linesOf(condition, '__m_MOD_norm_real@2 __m_MOD_sum_real@2 free@2'), [2, 3, 2]);
  });

  it('follows the arguments where the optimiser has swapped two branches', () => {
    const source = ['if (x) then', 'call MPI_Wait(a, s, e)', 'else', 'call MPI_Wait(b, s, e)', 'end if'];
    assert.deepEqual(linesOf(source, 'mpi_wait_@1@b mpi_wait_@1@a'), [4, 2]);
  });

  it('is found past interface blocks and type-bound procedures, and in a macro', () => {
    const source = [
      'subroutine s',
      'interface',
      'subroutine other',
      'end subroutine',
      'end interface',
      'type t',
      'contains',
      'procedure :: total',
      'end type',
      'print *, "call VecNorm(x) ! &"; call grid(1)%comm%total(x, e)',
      'PetscCallA(VecNorm(x, kind, norm, e))',
      'end',
    ];
    assert.deepEqual(linesOf(source, '@1 vecnorm_@1'), [10, 11]);
  });

  it('is found for hundreds of calls in a row', () => {
    const source = ['program p', ...Array(300).fill('call MPI_Wait(a, s, e)'), 'end'];
    const lines = Array.from({ length: 300 }, (_, index) => index + 2);
    assert.deepEqual(linesOf(source, 'mpi_wait_@1 '.repeat(300).trim()), lines);
  });
});
