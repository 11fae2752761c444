import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { TreeDirection } from '../../extension/features/jobs/call-tree';
import { Tabs } from '../shared/toolkit';
import { CallTree } from './call-tree';
import { Sites } from './sites';

type View = 'lines' | TreeDirection;

const VIEWS: readonly { value: View; label: string }[] = [
  { value: 'lines', label: 'By Line' },
  { value: 'top-down', label: 'Top-Down' },
  { value: 'bottom-up', label: 'Bottom-Up' },
];

export function Calls({ process }: { process: number | null }): VNode {
  const [view, setView] = useState<View>('lines');
  return (
    <section class="section sites">
      <div class="section-head">
        <h3 class="section-title">Call sites</h3>
        <span class="muted">{process === null ? 'summed over all ranks' : 'of the selected rank'}</span>
      </div>
      <Tabs label="Call sites" value={view} tabs={VIEWS} onChange={setView} />
      {view === 'lines' ? (
        <Sites process={process} />
      ) : (
        <CallTree key={view} process={process} direction={view} />
      )}
    </section>
  );
}
