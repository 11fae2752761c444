import type { Socket } from 'node:net';

const MAX_TEXT_BYTES = 1 << 20;

/** Exactly `size` bytes; what follows them stays in the socket. Rejects if the socket closes first. */
export function readExactly(socket: Socket, size: number): Promise<Buffer> {
  if (size === 0) return Promise.resolve(Buffer.alloc(0));
  return new Promise((resolve, reject) => {
    const attempt = (): void => {
      const bytes = socket.read(size) as Buffer | null;
      if (!bytes && !socket.destroyed) return;
      socket.off('readable', attempt).off('close', attempt);
      if (bytes?.length === size) resolve(bytes);
      else reject(new Error('the connection was closed'));
    };
    socket.on('readable', attempt).on('close', attempt);
    attempt();
  });
}

/** Encodes text with a length prefix, for `readSized`. */
export function sized(text: string): Buffer {
  const bytes = Buffer.from(text);
  return Buffer.concat([new Uint8Array(Uint32Array.of(bytes.length).buffer), bytes]);
}

export async function readSized(socket: Socket): Promise<string> {
  const size = (await readExactly(socket, 4)).readUInt32LE();
  if (size > MAX_TEXT_BYTES) throw new Error('a message is too long');
  return (await readExactly(socket, size)).toString();
}
