import type { CallSite } from '../../core/call-site';
import { callOf, type Family } from '../../core/calls';
import type { Kind } from './kinds';

const KIND_OF_FAMILY: Partial<Record<Family, Kind>> = {
  send: 'send',
  start: 'send',
  'start-all': 'send',
  put: 'send',
  receive: 'receive',
  sendrecv: 'receive',
  probe: 'receive',
  get: 'receive',
  wait: 'wait',
  test: 'wait',
  collective: 'collective',
};
const MAY_WAIT: readonly Family[] = [
  'send',
  'receive',
  'sendrecv',
  'probe',
  'wait',
  'collective',
  'finalize',
];
const SET_UP: readonly Family[] = ['init', 'session-init', 'finalize', 'session-finalize'];

export function kindOf(site: CallSite): Kind {
  const { library, family, synchronisation } = callOf(site);
  if (library === 'opencl') return 'opencl';
  if (synchronisation === 'fence') return 'collective';
  if (synchronisation) return synchronisation === 'post' || synchronisation === 'start' ? 'other' : 'wait';
  return KIND_OF_FAMILY[family] ?? 'other';
}

export function isPoll(site: CallSite): boolean {
  const { family, form } = callOf(site);
  return family === 'test' || (family === 'probe' && form === 'nonblocking');
}

/** Whether the call starts or ends MPI. */
export function isSetUp(site: CallSite): boolean {
  return SET_UP.includes(callOf(site).family);
}

/** Whether the call may block until another rank has made its matching call. */
export function waitsForOthers(site: CallSite): boolean {
  const { family, form, sendMode, synchronisation } = callOf(site);
  return (
    synchronisation === 'fence' ||
    (form === 'blocking' && sendMode !== 'buffered' && MAY_WAIT.includes(family))
  );
}
