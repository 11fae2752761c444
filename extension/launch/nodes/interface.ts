import { lookup } from 'node:dns/promises';
import { hostname, networkInterfaces } from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import { UserError } from '../../core/user-error';
import { nodesBinding } from './binding';

const LOOPBACK = '127.0.0.1';
const LOOKUP_MILLISECONDS = 150;
const PRIVATE_ADDRESS = /^(10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.)/;

export const CHOOSE_INTERFACE =
  'Name an interface that the nodes can reach, with --interface or the setting rankscope.networkInterface.';

export interface ReservedPort {
  readonly address: string;
  readonly port: number;
  readonly fd: number;
}

/** `wanted` is an interface's name or address. Null on a machine without a network, whose jobs need none. */
export async function reservePort(wanted: string | undefined): Promise<ReservedPort | null> {
  try {
    const address = await chooseAddress(wanted);
    return { address, ...nodesBinding().reservePort(address) };
  } catch (error) {
    if (wanted) throw error;
    return null;
  }
}

async function chooseAddress(wanted: string | undefined): Promise<string> {
  const all = Object.entries(networkInterfaces()).flatMap(([name, addresses = []]) =>
    addresses.filter(({ family }) => family === 'IPv4').map((entry) => ({ name, ...entry })),
  );
  if (wanted) {
    const chosen = all.find(({ name, address }) => name === wanted || address === wanted);
    if (chosen) return chosen.address;
    throw new UserError(
      `This machine has no network interface "${wanted}" with an IPv4 address.`,
      `It has ${all.map(({ name, address }) => `${name} (${address})`).join(', ') || 'none'}.`,
    );
  }
  const outward = all.filter(({ internal }) => !internal).map(({ address }) => address);
  // The nodes of a cluster know each other by name. A slow name server must not hold up the job.
  const named =
    outward.length > 1
      ? await Promise.race([addressesOfOwnName(), delay(LOOKUP_MILLISECONDS, [], { ref: false })])
      : [];
  return (
    named.find((address) => outward.includes(address)) ??
    outward.find((address) => PRIVATE_ADDRESS.test(address)) ??
    outward[0] ??
    LOOPBACK
  );
}

async function addressesOfOwnName(): Promise<string[]> {
  const found = await lookup(hostname(), { family: 4, all: true }).catch(() => []);
  return found.map(({ address }) => address);
}
