import type { SourceLocation } from '../../../core/source';
import type { Job } from '../../../shell/job';
import { icon, type TreeRow } from '../../../shell/tree-row';
import type { OpenClObject } from '../object';
import type { OpenClProcess } from '../processes';

export interface ObjectTarget {
  readonly job: Job;
  readonly clProcess: OpenClProcess;
  readonly object: OpenClObject;
}

/** The `when` clauses of the menus in package.json match these. */
export type Action = 'contents' | 'source' | 'log' | 'launches' | 'unwatched' | 'watching';

export interface Row extends TreeRow {
  readonly children?: () => Row[];
  /** For Copy Handle. */
  readonly handle?: string;
  /** For Copy Value. */
  readonly value?: string;
  /** For Go to Creation. */
  readonly location?: SourceLocation | null;
  readonly target?: ObjectTarget;
  readonly actions?: readonly Action[];
}

/** Gives the row, and those under it, the menus for what they hold. */
export function withMenus(row: Row): Row {
  const { children, actions = [] } = row;
  const fields = (['handle', 'value', 'location'] as const).filter((name) => row[name]);
  return {
    ...row,
    contextValue: [...fields, ...actions].join(' '),
    children: children && (() => children().map(withMenus)),
  };
}

/** A warning whose message is too long for a row. Hovering or clicking shows it in full. */
export function warningRow(key: string, label: string, message: string): Row {
  return {
    key,
    label,
    description: message,
    tooltip: message,
    icon: icon('warning', 'list.warningForeground'),
    command: { command: 'rankscope.opencl.explain', title: 'Explain', arguments: [message] },
  };
}
