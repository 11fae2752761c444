import { once } from 'node:events';
import { connect, createServer } from 'node:net';

const RECORD_HEAD = 5;
const APPLICATION_DATA = 23;

/** A proxy on loopback between a relay and its hub. It keeps the traffic, and can corrupt one TLS record. */
export class Forwarder {
  /** For each connection, the records that went `up` to the hub and `down` to the relay. */
  readonly connections = [];
  port;
  private readonly sockets = [];
  private fault;
  private readonly server = createServer((relay) => this.forward(relay));

  constructor(private readonly hubPort) {}

  async listen() {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.port = (this.server.address() as { port }).port;
    return this;
  }

  close() {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  get traffic() {
    return Buffer.concat(this.connections.flatMap(({ up, down }) => [...up, ...down]));
  }

  /**
   * Replaces the next data record with `change(record, previous)`. A connection's first two are left alone.
   * Resolves when either end has closed that connection.
   */
  spoil(direction, change, chosen = undefined) {
    return new Promise((done) => (this.fault = { direction, change, chosen, done }));
  }

  private forward(relay) {
    const hub = connect(this.hubPort(), '127.0.0.1');
    const closed = Promise.race([relay, hub].map((end) => new Promise((done) => end.on('close', done))));
    const connection = { up: [], down: [], closed };
    this.connections.push(connection);
    this.sockets.push(relay, hub);
    for (const [direction, from, to] of [
      ['up', relay, hub],
      ['down', hub, relay],
    ]) {
      let rest = Buffer.alloc(0);
      from.on('error', () => undefined).on('close', () => to.destroySoon());
      from.setNoDelay().on('data', (bytes) => {
        rest = Buffer.concat([rest, bytes]);
        while (rest.length >= RECORD_HEAD && rest.length >= RECORD_HEAD + rest.readUInt16BE(3)) {
          const record = rest.subarray(0, RECORD_HEAD + rest.readUInt16BE(3));
          rest = rest.subarray(record.length);
          to.write(this.treat(connection, direction, record));
          connection[direction].push(record);
        }
      });
    }
  }

  private treat(connection, direction, record) {
    const { fault } = this;
    if (
      fault?.direction !== direction ||
      record[0] !== APPLICATION_DATA ||
      fault.chosen?.(connection) === false
    )
      return record;
    const earlier = connection[direction].filter(([kind]) => kind === APPLICATION_DATA);
    if (earlier.length < 2) return record;
    this.fault = undefined;
    connection.closed.then(fault.done);
    return fault.change(Buffer.from(record), earlier.at(-1));
  }
}
