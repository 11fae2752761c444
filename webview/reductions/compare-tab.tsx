import type { VNode } from 'preact';
import { BITWISE } from '../../extension/features/reductions/comparison/difference';
import type { ComparisonRequest } from '../../extension/features/reductions/protocol';
import { Toolbar } from '../shared/parts';
import { EmptyState, Loaded } from '../shared/states';
import { SubmitField } from '../shared/submit-field';
import { Button, Dropdown } from '../shared/toolkit';
import { request, useRequest } from './api';
import { ComparisonResult, type ShowReduction } from './comparison-result';
import { NumberField } from './controls';

export const WHOLE_RUNS: ComparisonRequest = {
  tolerance: BITWISE,
  at: '',
  ignore: '',
  calls: '',
  only: 'both',
};

const PARTS = [
  { value: 'both', label: 'Reductions and messages' },
  { value: 'reductions', label: 'Reductions' },
  { value: 'messages', label: 'Messages' },
] as const;

interface Props {
  asked: ComparisonRequest;
  onAsk: (asked: ComparisonRequest) => void;
  onShow: ShowReduction;
}

export function CompareTab({ asked, onAsk, onShow }: Props): VNode {
  const query = useRequest('comparison', asked);
  const { tolerance } = asked;
  const change = (changes: Partial<ComparisonRequest>): void => onAsk({ ...asked, ...changes });
  const field = (
    name: 'at' | 'ignore' | 'calls',
    label: string,
    placeholder: string,
    size: number,
  ): VNode => (
    <SubmitField
      {...{ label, placeholder, size }}
      value={asked[name]}
      onChange={(text) => change({ [name]: text })}
    />
  );

  return (
    <>
      <Toolbar label="Comparison">
        <Button icon="git-compare" onClick={() => void request('chooseComparison', undefined)}>
          Compare With…
        </Button>
        <Dropdown
          label="What to compare"
          hideLabel
          value={asked.only}
          options={PARTS}
          onChange={(only) => change({ only })}
        />
        {field('at', 'Lines', 'all, or solver.c:7', 14)}
        {field('ignore', 'Except', 'none', 14)}
        {field('calls', 'Calls', 'all, or 10-20', 9)}
        <NumberField
          label="Relative tolerance"
          whole={false}
          value={tolerance.relative}
          onSubmit={(relative) => change({ tolerance: { ...tolerance, relative } })}
        />
        <NumberField
          label="Absolute tolerance"
          whole={false}
          value={tolerance.absolute}
          onSubmit={(absolute) => change({ tolerance: { ...tolerance, absolute } })}
        />
      </Toolbar>
      <Loaded query={query}>
        {(view) =>
          view ? (
            <ComparisonResult view={view} onShow={onShow} />
          ) : (
            <EmptyState icon="git-compare" title="Nothing to compare with yet">
              Choose another recording to find the first reduction or message that differs, and how the
              difference grows. The rank counts need not be the same.
            </EmptyState>
          )
        }
      </Loaded>
    </>
  );
}
