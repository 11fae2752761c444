import type { VNode } from 'preact';
import { useContext } from 'preact/hooks';
import type { ShownBuffer } from '../../extension/features/buffers/shown';
import { Loaded } from '../shared/states';
import { IconButton } from '../shared/toolkit';
import { HistoryUnitContext, request, useAnswer } from './api';
import { StatisticsCells, StatisticsHeadings, type ShowRow } from './statistics';

interface FieldsTabProps {
  buffer: ShownBuffer;
  showRow: ShowRow;
  showPlot: (path: string) => void;
}

export function FieldsTab({ buffer: { ref, columns }, showRow, showPlot }: FieldsTabProps): VNode {
  const isCall = useContext(HistoryUnitContext) === 'call';
  return (
    <Loaded query={useAnswer('statistics', ref)}>
      {(fields) => (
        <div class="scroll">
          <table class="table" aria-label="Fields">
            <thead>
              <tr>
                <th scope="col">Field</th>
                <StatisticsHeadings />
                <th scope="col" aria-label="Actions" />
              </tr>
            </thead>
            <tbody>
              {fields.map((statistics) => {
                const { path } = statistics;
                return (
                  <tr key={path}>
                    <th scope="row" class="field-name">
                      {path} <span class="muted">{columns.find((column) => column.path === path)?.type}</span>
                    </th>
                    <StatisticsCells statistics={statistics} showRow={showRow} />
                    <td class="number actions">
                      <IconButton icon="graph-line" label={`Plot ${path}`} onClick={() => showPlot(path)} />
                      {isCall && (
                        <IconButton
                          icon="eye"
                          label={`Add watch reducer on ${path}`}
                          onClick={() => void request('addWatchReducer', { ref, path })}
                        />
                      )}
                    </td>
                  </tr>
                );
              })}
            </tbody>
          </table>
          <p class="section muted">Min, max and mean are of the finite values.</p>
        </div>
      )}
    </Loaded>
  );
}
