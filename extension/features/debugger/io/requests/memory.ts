import * as v from 'valibot';
import { UserError } from '../../../../core/user-error';
import type { Debuggee } from '../debuggee';
import type { Frame } from '../frame';
import type { Rank } from '../rank';
import { type Handlers, natural, withArguments } from './handler';

const MAX_READ_BYTES = 1 << 22;
const PLACE = { memoryReference: v.string(), offset: v.nullish(v.pipe(v.number(), v.safeInteger()), 0) };

/** A memory reference includes the rank, since each rank has its own address space. */
export function memoryReference({ number }: Pick<Rank, 'number'>, address: string): string {
  return `${address}@${number}`;
}

export const MEMORY_REQUESTS: Handlers = {
  readMemory: withArguments(
    { ...PLACE, count: natural },
    async (debuggee, { memoryReference, offset, count }) => {
      const { frame, address } = await locate(debuggee, memoryReference, offset);
      const wanted = Math.min(count, MAX_READ_BYTES);
      const bytes = await frame.readMemory(address, wanted);
      return {
        address: `0x${address.toString(16)}`,
        data: Buffer.from(bytes).toString('base64'),
        unreadableBytes: wanted - bytes.length,
      };
    },
  ),

  writeMemory: withArguments({ ...PLACE, data: v.pipe(v.string(), v.base64()) }, async (debuggee, args) => {
    const { frame, address } = await locate(debuggee, args.memoryReference, args.offset);
    const bytes = Buffer.from(args.data, 'base64');
    await frame.writeMemory(address, bytes);
    debuggee.memoryChanged();
    return { bytesWritten: bytes.length };
  }),
};

/** An address without a rank refers to the first stopped rank. */
async function locate(
  debuggee: Debuggee,
  reference: string,
  offset: number,
): Promise<{ frame: Frame; address: bigint }> {
  const [, start, number] = /^(0x[\da-f]{1,16})(?:@(\d+))?$/i.exec(reference) ?? [];
  if (!start)
    throw new UserError(`"${reference}" is not an address.`, 'Write 0x1000@2 for an address of rank 2.');
  const address = BigInt.asUintN(64, BigInt(start) + BigInt(offset));
  const frame = number ? debuggee.stoppedRank(Number(number)).userFrame() : debuggee.frameOrFirst();
  return { frame: await frame, address };
}
