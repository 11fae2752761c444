import type { VNode } from 'preact';
import type { ReductionView } from '../../extension/features/reductions/protocol';
import { formatCancellation, formatUlps } from '../../extension/features/reductions/verdicts';

/** Shows how one element is reduced step by step and, for floating point, how accurate the result is. */
export function FoldDetail({ view }: { view: ReductionView }): VNode {
  const { grid, steps } = view;
  const column = grid.columns.findIndex(({ cell }) => cell === view.cell);
  const of = view.cells > 1 ? ` of element ${grid.columns[column]?.label ?? ''}` : '';
  const measured = grid.rows.flatMap(({ rank, cells }) => {
    const { accuracy, expected, result } = cells[column] ?? {};
    return accuracy ? [{ rank, accuracy, expected, result }] : [];
  });
  const worst = measured.findLast(({ accuracy }) =>
    measured.every((other) => other.accuracy.ulps <= accuracy.ulps),
  );
  const differ = new Set(measured.map(({ result }) => result)).size > 1;
  const folds = steps.some(({ state }) => state !== null);
  return (
    <section class="section detail">
      {worst && (
        <>
          <h3 class="section-title">
            Accuracy{of}
            {differ && ` on rank ${worst.rank}, the least accurate`}
          </h3>
          <dl aria-label="Accuracy">
            <dt>Exactly rounded</dt>
            <dd class="mono">{worst.expected}</dd>
            <dt>The library gave</dt>
            <dd class="mono">{worst.result}</dd>
            <dt>Error</dt>
            <dd>{formatUlps(worst.accuracy)}</dd>
            {worst.accuracy.digitsCancelled !== null && (
              <>
                <dt>Cancellation</dt>
                <dd>{formatCancellation(worst.accuracy.digitsCancelled)}</dd>
              </>
            )}
          </dl>
        </>
      )}
      <h3 class="section-title">Fold{of} in rank order</h3>
      {folds ? (
        <>
          <div class="wide">
            <table class="table" aria-label="Fold in rank order">
              <thead>
                <tr>
                  <th scope="col">Rank</th>
                  <th scope="col" class="number">
                    Accepts
                  </th>
                  <th scope="col">State</th>
                </tr>
              </thead>
              <tbody>
                {steps.map(({ rank, group, input, state, leads }, index) => (
                  <tr
                    key={index}
                    class={index > 0 && steps[index - 1]?.group !== group ? 'total' : undefined}
                  >
                    <th scope="row">{rank}</th>
                    <td class="number mono">{input ?? <span class="gap">no input</span>}</td>
                    <td class="mono figures">
                      {state} {leads && <span class="remark muted">takes the lead</span>}
                    </td>
                  </tr>
                ))}
              </tbody>
            </table>
          </div>
          <p class="muted">This is rank order, not the order that the library chose for itself.</p>
        </>
      ) : (
        <p class="muted">{whyNoFold(view)}</p>
      )}
    </section>
  );
}

function whyNoFold({ heading, replayFailed }: ReductionView): string {
  if (!heading.userOp)
    return 'There is nothing to fold: no input was kept, or MPI defines no result for this call.';
  if (replayFailed)
    return 'The function crashed or hung when it was replayed on copies. The job was not affected.';
  return (
    'This call was not replayed, and only the program’s own function can fold these inputs. With the setting ' +
    'rankscope.replayUserOps, a run replays the first calls from each line.'
  );
}
