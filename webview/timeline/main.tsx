import type { TimelineSelection, TimelineTab } from '../../extension/features/timeline/protocol';
import { mountPanel, useSelection } from '../shared/panel';
import { useSetting } from '../shared/settings';
import { type Choice, Tabs } from '../shared/toolkit';
import { CallsTab, FIRST_VIEW, type View } from './calls-tab';
import { MatrixTab } from './matrix-tab';
import { WaitingTab } from './waiting-tab';
import './timeline.css';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

const TABS: readonly Choice<TimelineTab>[] = [
  { value: 'timeline', label: 'Timeline' },
  { value: 'matrix', label: 'Matrix' },
  { value: 'waiting', label: 'Waiting Time' },
];

function TimelinePanel(): VNode {
  const [tab, setTab] = useState<TimelineTab>('timeline');
  const [ranks, setRanks] = useSetting('ranks', FIRST_VIEW.scope.ranks);
  // The view is kept here, so that switching tabs does not lose the zoom.
  const [view, setView] = useState<View>({ ...FIRST_VIEW, scope: { ...FIRST_VIEW.scope, ranks } });
  const change = (changes: Partial<View>): void => {
    if (changes.scope) setRanks(changes.scope.ranks);
    setView((last) => ({ ...last, ...changes }));
  };
  useSelection<TimelineSelection>((selection) => setTab(selection.tab ?? 'timeline'));
  return (
    <>
      <Tabs label="Views" value={tab} tabs={TABS} onChange={setTab} />
      {tab === 'timeline' && <CallsTab view={view} change={change} />}
      {tab === 'matrix' && <MatrixTab />}
      {tab === 'waiting' && <WaitingTab />}
    </>
  );
}

mountPanel(TimelinePanel);
