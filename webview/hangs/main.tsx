import type { WaitsSelection, WaitsTab } from '../../extension/features/hangs/protocol';
import { mountPanel, useSelection } from '../shared/panel';
import { type Choice, Tabs } from '../shared/toolkit';
import { GraphTab } from './graph-tab';
import { MessagesTab } from './messages-tab';
import { StacksTab } from './stacks-tab';
import './hangs.css';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

const TABS: readonly Choice<WaitsTab>[] = [
  { value: 'graph', label: 'Who Waits' },
  { value: 'messages', label: 'Messages' },
  { value: 'stacks', label: 'Stacks' },
];

function WaitsPanel(): VNode {
  const [tab, setTab] = useState<WaitsTab>('graph');
  useSelection<WaitsSelection>((selection) => setTab(selection.tab ?? 'graph'));
  return (
    <>
      <Tabs label="Views" value={tab} tabs={TABS} onChange={setTab} />
      {tab === 'graph' && <GraphTab />}
      {tab === 'messages' && <MessagesTab />}
      {tab === 'stacks' && <StacksTab />}
    </>
  );
}

mountPanel(WaitsPanel, StacksTab);
