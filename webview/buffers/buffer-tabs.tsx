import type { VNode } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import type { RowTarget, ShownBuffer } from '../../extension/features/buffers/shown';
import { useSetting } from '../shared/settings';
import { EmptyState } from '../shared/states';
import { Dropdown, Tabs } from '../shared/toolkit';
import { FieldsTab } from './fields-tab';
import type { Choose } from './heading';
import { LayoutTab } from './layout-tab';
import { ObjectTab } from './object-tab';
import { DEFAULT_PLOT, PlotTab } from './plot-tab';
import { RanksTab } from './ranks-tab';
import { DEFAULT_DISPLAY, TableTab, useRowOrder } from './table-tab';

const TABS = [
  { value: 'object', label: 'Object' },
  { value: 'table', label: 'Table' },
  { value: 'fields', label: 'Fields' },
  { value: 'ranks', label: 'Across Ranks' },
  { value: 'plot', label: 'Plot' },
  { value: 'layout', label: 'Layout' },
] as const;

interface BufferTabsProps {
  siteKey: string;
  buffer: ShownBuffer;
  following: boolean;
  choose: Choose;
  /** A row of this buffer to go to, once. */
  target: RowTarget | null;
}

/** Holds the state that the tabs share, or that must survive switching between them. */
export function BufferTabs({ siteKey, buffer, following, choose, target }: BufferTabsProps): VNode {
  const [wantedTab, setTab] = useState<(typeof TABS)[number]['value']>('object');
  const tab = wantedTab === 'object' && !buffer.hasObject ? 'table' : wantedTab;
  const tabs = TABS.filter(({ value }) => value !== 'object' || buffer.hasObject);
  const [wantedPath, setPath] = useSetting(`field ${siteKey}`, '');
  const [display, setDisplay] = useSetting('display', DEFAULT_DISPLAY);
  const [plot, setPlot] = useSetting(`plot ${siteKey}`, DEFAULT_PLOT);
  const [startRow, setStartRow] = useState(0);
  const fields = buffer.columns.filter(({ kind }) => kind === 'scalar').map(({ path }) => path);
  const path = fields.includes(wantedPath) ? wantedPath : fields[0];

  const [order, setOrder] = useRowOrder(siteKey, buffer);
  useLayoutEffect(() => setStartRow(0), [siteKey]);

  const showRow = (row: number, filter = ''): void => {
    setOrder({ filter, sort: null });
    setStartRow(row);
    setTab('table');
  };
  // The table takes its first row when it is made, so each target gets a new one.
  const [reached, setReached] = useState({ target: null as RowTarget | null, count: 0 });
  useLayoutEffect(() => {
    if (!target || target === reached.target) return;
    showRow(target.row);
    setReached({ target, count: reached.count + 1 });
  }, [target]);
  const fieldChoice = path !== undefined && (
    <Dropdown
      label="Field"
      value={path}
      options={fields.map((value) => ({ value, label: value }))}
      onChange={setPath}
    />
  );

  const content = (): VNode => {
    if (tab === 'object') return <ObjectTab key={siteKey} target={buffer.ref} />;
    if (tab === 'layout') return <LayoutTab target={buffer.ref} />;
    if (tab === 'table') {
      return (
        <TableTab
          key={JSON.stringify([reached.count, siteKey, fields])}
          {...{ buffer, order, setOrder, display, setDisplay, startRow }}
        />
      );
    }
    if (path === undefined) {
      return (
        <EmptyState title="No numeric field" icon="symbol-field">
          Choose another part of the buffer, or another type with View As.
        </EmptyState>
      );
    }
    if (tab === 'plot') return <PlotTab {...{ buffer, path, fieldChoice, plot, setPlot, showRow }} />;
    if (tab === 'ranks') {
      return (
        <RanksTab {...{ buffer, path, fieldChoice, following, choose, showRow }} format={display.format} />
      );
    }
    const showPlot = (field: string): void => {
      setPath(field);
      setTab('plot');
    };
    return <FieldsTab {...{ buffer, showRow, showPlot }} />;
  };

  return (
    <>
      <Tabs label="Views of the buffer" value={tab} tabs={tabs} onChange={setTab} />
      <div class="tab-content" role="tabpanel">
        {content()}
      </div>
    </>
  );
}
