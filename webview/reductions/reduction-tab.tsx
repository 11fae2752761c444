import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { formatCount } from '../../extension/core/wording';
import type { Heading } from '../../extension/features/reductions/heading';
import type { Status } from '../../extension/features/reductions/progress';
import {
  ROWS_PER_PAGE,
  type CallChoice,
  type Calls,
  type ReductionView,
} from '../../extension/features/reductions/protocol';
import { useJob } from '../shared/panel';
import { Link, SourceLink, Toolbar } from '../shared/parts';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { IconButton } from '../shared/toolkit';
import { useRequest } from './api';
import { NumberField, Pager } from './controls';
import { useFittingColumns, withColumns } from './fitting-columns';
import { FoldDetail } from './fold-detail';
import { RankGrid } from './rank-grid';

interface Props {
  chooser: VNode;
  calls: Calls;
  call: CallChoice | null;
  cell: number;
  onCall: (call: CallChoice | null) => void;
  onCell: (cell: number) => void;
}

const STATUS_BADGES: Record<Status, string> = {
  complete: '',
  cut: 'cut',
  thinned: 'partly kept',
  'in-progress': 'in progress',
  mismatched: 'mismatched',
};

export function ReductionTab({ chooser, calls, call, cell, onCall, onCell }: Props): VNode {
  const [firstRow, setFirstRow] = useState(0);
  const query = useRequest('reduction', { ...calls, call, cell, firstRow });
  const { box, count } = useFittingColumns(query.data?.heading.place ?? '');
  const running = useJob().phase === 'running';
  const { callNumber = 0, calls: made = 0 } = query.data ?? {};
  const step = (number: number, side: CallChoice['side']) => () => onCall({ number, side });

  const body = (view: ReductionView | null): VNode => {
    if (!view) {
      return (
        <EmptyState title="None of these calls was kept">
          They were counted, but their buffers are not in the recording. Full capture keeps them all.
        </EmptyState>
      );
    }
    const { status, notes } = view.progress;
    const skipped =
      call &&
      !query.loading &&
      Math.abs(call.number - view.callNumber) > 0 &&
      call.number <= made &&
      call.number > 0;
    return (
      <div class="scroll">
        <Title heading={view.heading} badge={STATUS_BADGES[status]} />
        {notes.length > 0 && (
          <Notice severity={status === 'mismatched' ? 'error' : 'info'}>{notes.join(' ')}</Notice>
        )}
        {skipped && (
          <Notice>Call {formatCount(call.number)} was not kept. This is the nearest that was.</Notice>
        )}
        {view.spread.length > 0 && <Spread view={view} onRow={setFirstRow} />}
        {view.cells === 0 ? (
          <p class="section muted">This call reduces no element.</p>
        ) : (
          <div class="side-by-side">
            <section class="section">
              <div class="pagers">
                {view.cells > count && (
                  <>
                    <Pager
                      noun="elements"
                      first={view.cell - (view.cell % count)}
                      size={count}
                      total={view.cells}
                      onChange={onCell}
                    />
                    <NumberField label="Go to element" value={view.cell} onSubmit={onCell} />
                  </>
                )}
                {view.members > ROWS_PER_PAGE && (
                  <>
                    <Pager
                      noun="ranks"
                      first={view.firstRow}
                      size={ROWS_PER_PAGE}
                      total={view.members}
                      onChange={setFirstRow}
                    />
                    <NumberField
                      label="Go to rank"
                      value={Math.min(firstRow, view.members - 1)}
                      onSubmit={setFirstRow}
                    />
                  </>
                )}
              </div>
              <div ref={box} class="wide">
                <RankGrid view={withColumns(view, count)} wantedRow={firstRow} onCell={onCell} />
              </div>
            </section>
            <FoldDetail view={view} />
          </div>
        )}
      </div>
    );
  };

  return (
    <>
      <Toolbar label="Call">
        {chooser}
        <span class="field">
          <IconButton
            icon="chevron-left"
            label="Previous call"
            disabled={!(callNumber > 1)}
            onClick={step(callNumber - 1, 'before')}
          />
          <NumberField
            label="Call"
            value={callNumber}
            onSubmit={(number) => onCall({ number, side: 'before' })}
          />
          <span>of {formatCount(made)}</span>
          <IconButton
            icon="chevron-right"
            label="Next call"
            disabled={!(callNumber < made)}
            onClick={step(callNumber + 1, 'after')}
          />
        </span>
        <IconButton
          icon={running && !call ? 'debug-pause' : 'debug-continue'}
          label={running && !call ? 'Stay on this call' : 'Follow the newest call'}
          disabled={!running && !call}
          onClick={() => onCall(call ? null : { number: callNumber, side: 'before' })}
        />
      </Toolbar>
      <Loaded query={query}>{body}</Loaded>
    </>
  );
}

function Spread({ view, onRow }: { view: ReductionView; onRow: (row: number) => void }): VNode {
  const element = view.grid.columns.find(({ cell }) => cell === view.cell)?.label;
  return (
    <section class="section spread" aria-label="All ranks">
      <h3 class="section-title">
        {view.cells > 1 ? `Element ${element ?? ''} on all` : 'All'} {formatCount(view.members)} ranks
      </h3>
      {view.spread.map(({ text, row }) => (
        <div key={text}>
          <Link title="Show the first of these ranks" onClick={() => onRow(row)}>
            {text}
          </Link>
        </div>
      ))}
    </section>
  );
}

function Title({ heading, badge }: { heading: Heading; badge: string }): VNode {
  const { op, count, datatype, communicator, root, inPlace, userOp, location, place } = heading;
  return (
    <header class="section title">
      <h2>
        {op} of {formatCount(count)} × {datatype} {badge && <span class="badge">{badge}</span>}
      </h2>
      <div class="muted">
        <SourceLink location={location} fallback={place} /> · {communicator}
        {root !== null && ` · to rank ${root}`}
        {inPlace && ' · in place'}
      </div>
      {userOp && (
        <div class="muted">
          User-defined operator at <SourceLink location={userOp.location} />, declared{' '}
          {userOp.commutes ? 'commutative' : 'not commutative'}
        </div>
      )}
    </header>
  );
}
