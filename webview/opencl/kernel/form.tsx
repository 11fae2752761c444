import type { VNode } from 'preact';
import type { ShownParameter } from '../../../extension/features/opencl/kernel/protocol';
import {
  argumentOf,
  DEFAULT_GLOBAL,
  FILL_FIELDS,
  type ArgumentField,
  type ArgumentSetup,
  type Setup,
} from '../../../extension/features/opencl/kernel/setup';
import { Notice } from '../../shared/states';
import { Dropdown, IconButton, TextField } from '../../shared/toolkit';
import { request, useRequest } from './api';

const FILL_CHOICES = [
  { value: 'constant', label: 'Constant' },
  { value: 'range', label: 'Range' },
  { value: 'random', label: 'Random' },
  { value: 'npy', label: '.npy file' },
] as const;
const WIDTHS: Partial<Record<ArgumentField, number>> = { value: 14, file: 22, count: 7, seed: 2 };
const NAMED_FIELDS = 16;

interface SetupProps {
  setup: Setup;
  change: (part: Setup) => void;
}

export function DeviceChoice({ setup: { device = '' }, change }: SetupProps): VNode {
  const { data: names = [], error } = useRequest('devices', undefined, { live: false });
  if (error !== undefined) return <Notice severity="error">{error}</Notice>;
  // The first device is saved as none, so that the set-up works on other machines.
  const options = (names.length > 0 ? names : ['First device']).map((label, index) => ({
    value: index === 0 && label !== device && !/oclgrind/i.test(label) ? '' : label,
    label,
  }));
  if (!options.some(({ value }) => value === device))
    options.push({ value: device, label: device || 'First device' });
  return (
    <Dropdown label="Device" value={device} options={options} onChange={(name) => change({ device: name })} />
  );
}

export function Form({ setup, change, run }: SetupProps & { run: () => void }): VNode {
  const { data: parameters, error } = useRequest('parameters', { options: setup.options ?? '' });
  const field = (
    name: 'global' | 'local' | 'options',
    label: string,
    placeholder: string,
    size: number,
  ): VNode => (
    <span class="field">
      <span aria-hidden>{label}</span>
      <TextField
        {...{ label, placeholder, size }}
        value={setup[name] ?? ''}
        onInput={(text) => change({ [name]: text })}
        onSubmit={run}
      />
    </span>
  );
  const unused = Object.keys(setup.arguments ?? {}).filter((key) =>
    parameters?.every(({ name }) => name !== key),
  );
  return (
    <div class="kernel-form">
      <div class="form-row section">
        {field('global', 'Global size', DEFAULT_GLOBAL, 8)}
        {field('local', 'Local size', 'automatic', 8)}
        {field('options', 'Build options', 'none', 16)}
      </div>
      {error !== undefined && <Notice severity="warning">{error}</Notice>}
      {unused.length > 0 && (
        <Notice severity="warning">
          The set-up file has values for {unused.join(', ')}, but the kernel has no such parameter.
        </Notice>
      )}
      <div>
        {parameters?.map((parameter) => {
          const argument = argumentOf(setup, parameter.name);
          const edit = (part: ArgumentSetup): void =>
            change({ arguments: { ...setup.arguments, [parameter.name]: { ...argument, ...part } } });
          return <ArgumentRow key={parameter.name} {...{ parameter, argument, edit, run }} />;
        })}
      </div>
    </div>
  );
}

interface ArgumentProps {
  parameter: ShownParameter;
  argument: ArgumentSetup;
  edit: (part: ArgumentSetup) => void;
  run: () => void;
}

function ArgumentRow({ parameter: { name, type, kind, fields }, argument, edit, run }: ArgumentProps): VNode {
  const { fill = 'constant' } = argument;
  const field = (key: ArgumentField, placeholder: string): VNode => (
    <span class="field" key={key}>
      <span aria-hidden>{key}</span>
      <TextField
        label={`${name} ${key}`}
        size={WIDTHS[key] ?? 4}
        placeholder={placeholder}
        value={argument[key] ?? ''}
        onInput={(text) => edit({ [key]: text })}
        onSubmit={run}
      />
    </span>
  );
  const chooseFile = async (): Promise<void> => {
    const file = await request('chooseFile', undefined);
    if (file !== null) edit({ file });
  };
  const controls = (): VNode => {
    if (!fields) return <span class="muted">Run Kernel cannot pass this type.</span>;
    if (kind === 'value') return field('value', FILL_FIELDS.constant.value);
    if (kind === 'local') return field('count', 'local size');
    return (
      <>
        {field('count', fill === 'npy' ? 'from file' : 'global size')}
        <Dropdown
          label={`${name} fill`}
          hideLabel
          value={fill}
          options={FILL_CHOICES}
          onChange={(next) => edit({ fill: next })}
        />
        {Object.entries(FILL_FIELDS[fill]).map(([key, placeholder]) =>
          field(key as ArgumentField, placeholder),
        )}
        {fill === 'npy' && (
          <IconButton
            icon="folder-opened"
            label={`Choose a file for ${name}`}
            onClick={() => void chooseFile()}
          />
        )}
      </>
    );
  };
  const listed = fields && fields.length > 1 && kind !== 'local' && fill !== 'npy' ? fields : null;
  return (
    <div class="argument" role="group" aria-label={name}>
      <div>
        <h3>{name}</h3>
        <span class="muted mono">{kind === 'local' ? `local ${type}` : type}</span>
      </div>
      <div class="form-row">
        {controls()}
        {listed && (
          <span class="muted hint">
            One number, or one each for {listed.slice(0, NAMED_FIELDS).join(', ')}
            {listed.length > NAMED_FIELDS && ', …'}
          </span>
        )}
      </div>
    </div>
  );
}
