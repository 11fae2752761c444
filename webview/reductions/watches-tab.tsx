import type { VNode } from 'preact';
import type { WatchView } from '../../extension/features/reductions/protocol';
import { NARROW_TYPES } from '../../extension/features/reductions/reducers/narrowing';
import { STATISTIC_KINDS } from '../../extension/features/reductions/reducers/statistics';
import type { WatchSettings, WatchValue } from '../../extension/features/reductions/watch';
import { Link, Toolbar } from '../shared/parts';
import { useRankRange } from '../shared/ranks';
import { EmptyState, Loaded, Notice } from '../shared/states';
import { Button, Dropdown, IconButton } from '../shared/toolkit';
import { request, useRequest } from './api';

const SCOPES = [
  { value: 'latest', label: 'latest buffer' },
  { value: 'accumulated', label: 'all buffers' },
] as const;

export function WatchesTab(): VNode {
  const query = useRequest('watches', undefined);
  return (
    <>
      <Toolbar label="Watches">
        <Button icon="add" onClick={() => void request('addWatch', undefined)}>
          Add Watch Reducer
        </Button>
      </Toolbar>
      <Loaded query={query}>
        {(watches) =>
          watches.length === 0 ? (
            <EmptyState icon="eye" title="No watch reducer">
              A watch reduces one field of any MPI or OpenCL buffer, on each rank and over all of them, as the
              job runs.
            </EmptyState>
          ) : (
            <div class="scroll">
              {watches.map((watch) => (
                <WatchCard key={watch.id} watch={watch} />
              ))}
            </div>
          )
        }
      </Loaded>
    </>
  );
}

function WatchCard({ watch }: { watch: WatchView }): VNode {
  const { id, label, settings, ranks, combined, notes, canKeepWhole } = watch;
  const { shown, chooser } = useRankRange(ranks);
  const change = (changes: Partial<WatchSettings>): void =>
    void request('changeWatch', { id, settings: { ...settings, ...changes } });
  const cells = ({ value, exact, state }: WatchValue, covers?: string): VNode => (
    <>
      <td class="number mono figures">{value}</td>
      {settings.narrowTo && <td class="number mono figures">{exact}</td>}
      <td class="muted figures">
        <span class="mono">{state}</span> {covers && <span class="covers">in {covers}</span>}
      </td>
    </>
  );
  return (
    <section class="section watch" aria-label={label}>
      <div class="watch-title">
        <h2>{label}</h2>
        <IconButton icon="close" label="Remove watch" onClick={() => void request('removeWatch', { id })} />
      </div>
      <div class="pagers">
        <Dropdown
          label="Reducer"
          value={settings.statistic}
          options={STATISTIC_KINDS.map((kind) => ({ value: kind, label: kind }))}
          onChange={(statistic) => change({ statistic })}
        />
        <Dropdown
          label="Over"
          value={settings.scope}
          options={SCOPES}
          onChange={(scope) => change({ scope })}
        />
        <Dropdown
          label="Narrow to"
          value={settings.narrowTo ?? 'nothing'}
          options={(['nothing', ...NARROW_TYPES] as const).map((type) => ({ value: type, label: type }))}
          onChange={(type) => change({ narrowTo: type === 'nothing' ? null : type })}
        />
        {chooser}
      </div>
      {combined && (
        <div class="wide">
          <table class="table">
            <thead>
              <tr>
                <th scope="col">Rank</th>
                <th scope="col" class="number">
                  Value
                </th>
                {settings.narrowTo && (
                  <th scope="col" class="number">
                    Exact
                  </th>
                )}
                <th scope="col">State</th>
              </tr>
            </thead>
            <tbody>
              <tr class="combined" aria-label="Combined">
                <th scope="row">Combined</th>
                {cells(combined)}
              </tr>
              {shown.map((rank, index) => (
                <tr key={index} aria-label={`Rank ${rank.label}`}>
                  <th scope="row">{rank.label}</th>
                  {cells(rank, rank.covers)}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
      {notes.length > 0 && (
        <Notice>
          {notes.join(' ')}{' '}
          {canKeepWhole && (
            <Link onClick={() => void request('keepWhole', { id })}>Keep whole buffers from now on</Link>
          )}
        </Notice>
      )}
    </section>
  );
}
