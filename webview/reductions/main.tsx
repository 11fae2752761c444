import type {
  CallChoice,
  Calls,
  ReducerSelection,
  ReducerTab,
  ReductionSite,
} from '../../extension/features/reductions/protocol';
import { mountPanel, useJob, useSelection } from '../shared/panel';
import { RankDropdown } from '../shared/ranks';
import { useSetting } from '../shared/settings';
import { EmptyState, Loaded } from '../shared/states';
import { Dropdown, Tabs } from '../shared/toolkit';
import { useRequest } from './api';
import { CompareTab, WHOLE_RUNS } from './compare-tab';
import { ReductionTab } from './reduction-tab';
import { TrendTab } from './trend-tab';
import { WatchesTab } from './watches-tab';
import './reductions.css';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

const TABS = [
  { value: 'reduction', label: 'Reduction' },
  { value: 'trend', label: 'Over Time' },
  { value: 'watches', label: 'Watches' },
  { value: 'compare', label: 'Compare' },
] as const;

interface Place extends Partial<Calls> {
  readonly call: CallChoice | null;
  readonly cell: number;
}

function App(): VNode {
  const [tab, setTab] = useState<ReducerTab>('reduction');
  const [place, setPlace] = useState<Place>({ call: null, cell: 0 });
  const [comparing, setComparing] = useSetting('comparison', WHOLE_RUNS);
  const sites = useRequest('sites', undefined, { enabled: tab === 'reduction' || tab === 'trend' });
  const running = useJob().phase === 'running';
  useSelection<ReducerSelection>(
    ({ tab: asked, siteKey, process, call: { number = NaN, cell = 0 } = {} }) => {
      setTab(asked ?? 'reduction');
      const call = Number.isNaN(number) ? null : ({ number, side: 'before' } as const);
      if (siteKey !== undefined || process !== undefined) setPlace({ siteKey, process, call, cell });
    },
  );
  const showCall = (calls: Calls, number: number, cell: number): void => {
    setPlace({ ...calls, call: { number, side: 'before' }, cell });
    setTab('reduction');
  };

  const atSite = (all: readonly ReductionSite[]): VNode => {
    const site = all.find(({ key }) => key === place.siteKey) ?? all[0];
    const process = site?.processes.find(({ id }) => id === place.process) ?? site?.processes[0];
    if (!site || !process) {
      return (
        <EmptyState
          icon="symbol-operator"
          title={running ? 'No reduction yet' : 'This job made no reduction'}
        >
          Calls such as MPI_Allreduce, MPI_Reduce and MPI_Scan appear here. The Watches tab reduces a field of
          any buffer.
        </EmptyState>
      );
    }
    const calls = { siteKey: site.key, process: process.id };
    const change = (changes: Partial<Place>): void => setPlace({ ...place, ...calls, ...changes });
    const shared = { calls, cell: place.cell, onCell: (cell: number) => change({ cell }) };
    const chooser = (
      <>
        <Dropdown
          label="Call site"
          hideLabel
          value={site.key}
          options={all.map(({ key, label }) => ({ value: key, label }))}
          onChange={(siteKey) => change({ siteKey, call: null, cell: 0 })}
        />
        {site.rankMatters && site.processes.length > 1 && (
          <RankDropdown
            label="Calls of rank"
            value={process.id}
            options={site.processes.map(({ id, label }) => ({ value: id, label }))}
            onChange={(id) => change({ process: id })}
          />
        )}
      </>
    );
    return tab === 'trend' ? (
      <TrendTab {...shared} chooser={chooser} onCall={(number) => showCall(calls, number, place.cell)} />
    ) : (
      <ReductionTab {...shared} chooser={chooser} call={place.call} onCall={(call) => change({ call })} />
    );
  };

  return (
    <>
      <Tabs label="Views" value={tab} tabs={TABS} onChange={setTab} />
      {tab === 'watches' && <WatchesTab />}
      {tab === 'compare' && <CompareTab asked={comparing} onAsk={setComparing} onShow={showCall} />}
      {(tab === 'reduction' || tab === 'trend') && <Loaded query={sites}>{atSite}</Loaded>}
    </>
  );
}

mountPanel(App);
