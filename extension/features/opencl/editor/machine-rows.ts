import {
  loaderProblem,
  type Detail,
  type MachineDevice,
  type MachinePlatform,
  type OpenClMachine,
} from '../../../core/opencl-machine';
import { icon } from '../../../shell/tree-row';
import { warningRow, type Row } from './row';

export type MachineState = 'loading' | { readonly failure: string } | OpenClMachine;

export function machineRows(state: MachineState): Row[] {
  if (state === 'loading')
    return [{ key: 'loading', label: 'Asking the drivers…', icon: icon('loading~spin') }];
  if ('failure' in state) return [warningRow('failure', 'No OpenCL devices', state.failure)];
  const problem = loaderProblem(state);
  return [
    ...(problem ? [warningRow('loader', 'Jobs cannot be observed', problem)] : []),
    ...state.platforms.map(platformRow),
  ];
}

function platformRow({ name, version, details, devices }: MachinePlatform, index: number): Row {
  const about = {
    key: 'about',
    label: 'Platform details',
    icon: icon('info'),
    children: () => details.map(detailRow),
  };
  return {
    key: `${index}`,
    label: name,
    description: devices.length === 0 ? 'no devices' : version,
    tooltip: `${name}\n${version}`,
    icon: icon('layers'),
    expanded: true,
    children: () => [...devices.map(deviceRow), about],
  };
}

function deviceRow({ name, type, details }: MachineDevice, index: number): Row {
  return {
    key: `${index}`,
    label: name,
    description: type,
    tooltip: `${name}\n${type}`,
    icon: icon('chip'),
    children: () => details.map(detailRow),
  };
}

function detailRow({ query, label, value }: Detail): Row {
  const row = { key: query, label, description: value, tooltip: `${query}\n${value}`, value };
  if (!query.endsWith('_EXTENSIONS') || value === '') return row;
  const names = [...new Set(value.split(' '))].sort();
  const children = (): Row[] => names.map((name) => ({ key: name, label: name, value: name }));
  return { ...row, description: `${names.length}`, children };
}
