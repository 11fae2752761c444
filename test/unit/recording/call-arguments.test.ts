import assert from 'node:assert/strict';
import { parseArguments, spellPath } from '../../../extension/recording/debug-info/call-arguments';

const namesIn = (statement, fortran = false) =>
  parseArguments(statement, 'MPI_Wait', fortran).map(
    ({ path, literal }) => literal ?? spellPath(path, fortran),
  );

describe("a call's arguments in the source", () => {
  it('are variables and their parts, whatever their subscripts, casts and offsets', () => {
    const written = '&a[f(1, 2)].b, (int *)(g->c), d + 2 * n, reinterpret_cast<int*>(v.data()), -1';
    assert.deepEqual(namesIn(`if (x) CHECK(MPI_Wait (${written}));`), ['a[…].b', 'g->c', 'd', 'v', -1]);
    assert.deepEqual(namesIn('IF (X) CALL MPI_WAIT(G%R(1:N, 2), S T, 0)', true), ['g%r(…)', 'st', 0]);
  });

  it('are unknown where they are any other expression', () => {
    assert.deepEqual(
      namesIn('MPI_Wait(f(a), x ? a : b, *p, a + b ? c : d, (a) - (b), 1.5)'),
      Array(6).fill(''),
    );
    assert.deepEqual(namesIn('call mpi_wait(a + 1, status=s, [1, 2], 0_8)', true), Array(4).fill(''));
  });

  it('are left alone where their positions are in doubt', () => {
    for (const statement of [
      'MPI_Wait(a); MPI_Wait(b);',
      'MPI_Wait(f<a, b>(), c)',
      'MPI_Wait(a, #if X b #endif)',
      'MPI_Wait(a, b',
      'MPI_Waitall(a)',
    ])
      assert.deepEqual(namesIn(statement), [], statement);
  });
});
