import type { OpenClSelection, OpenClTab } from '../../extension/features/opencl/protocol';
import { mountPanel, useJob, useSelection } from '../shared/panel';
import { Toolbar } from '../shared/parts';
import { RankDropdown } from '../shared/ranks';
import { EmptyState, Loaded } from '../shared/states';
import { Tabs } from '../shared/toolkit';
import { useRequest } from './api';
import { CommandsTab } from './commands-tab';
import { ImageTab } from './image-tab';
import { MemoryTab } from './memory-tab';
import './opencl.css';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';

const TABS: readonly { value: OpenClTab; label: string }[] = [
  { value: 'commands', label: 'Launches' },
  { value: 'memory', label: 'Memory' },
  { value: 'image', label: 'Image' },
];

function OpenClPanel(): VNode {
  const [selection, setSelection] = useState<OpenClSelection>({});
  useSelection<OpenClSelection>(setSelection);
  const choose = (change: OpenClSelection): void => setSelection({ ...selection, ...change });
  const { phase } = useJob();
  const { tab = 'commands', image, commandName = '' } = selection;
  return (
    <Loaded query={useRequest('ranks', undefined)}>
      {(ranks) => {
        const process = (ranks.find(({ value }) => value === selection.process) ?? ranks[0])?.value;
        if (process === undefined) {
          return (
            <EmptyState
              title={phase === 'running' ? 'No OpenCL call so far' : 'No OpenCL call was observed'}
            />
          );
        }
        return (
          <>
            <Toolbar label="OpenCL">
              <Tabs
                label="View"
                value={tab}
                tabs={TABS.filter(({ value }) => value !== 'image' || image !== undefined)}
                onChange={(value) => choose({ tab: value })}
              />
              {tab !== 'memory' && (
                <RankDropdown
                  label="Rank"
                  value={process}
                  options={ranks}
                  onChange={(value) => choose({ process: value })}
                />
              )}
            </Toolbar>
            <div class="scroll">
              {tab === 'commands' && (
                <CommandsTab
                  key={`${process} ${commandName}`}
                  process={process}
                  commandName={commandName}
                  onSelectCommand={(value) => choose({ commandName: value })}
                />
              )}
              {tab === 'memory' && <MemoryTab />}
              {tab === 'image' && image !== undefined && (
                <ImageTab key={`${process} ${image}`} process={process} image={image} />
              )}
            </div>
          </>
        );
      }}
    </Loaded>
  );
}

mountPanel(OpenClPanel);
