import { TAG_CLASSES } from '../../extension/generated/format';

export function siteOf(call, line = 1) {
  return {
    key: `${call}@${line}`,
    call,
    frames: [],
    stack: [],
    caller: null,
    location: { file: 'model.c', line },
  };
}

export function communicatorOf(size, id = 'world') {
  return { id, name: id, members: Array.from({ length: size }, (_, rank) => rank), remoteMembers: null };
}

/** A rank as read from a recording. If `call` is given, the rank is blocked in it. */
export function rankOf(rank, communicators, call?, { channels = [], requests = [], ...fields } = {}) {
  const blank = {
    communicator: communicators[0],
    peer: null,
    tag: null,
    sequence: 0,
    waitCondition: null,
    since: 0,
  };
  return {
    ...{ id: rank, rank, world: 0, progress: 0, crash: null, probeFailures: [], sites: [], communicators },
    state: call ? 'in-call' : 'running',
    blockedState: call ? 'blocked' : 'unproven',
    currentCalls: call ? [{ ...blank, polling: false, awaited: [], ...call }] : [],
    pendingRequests: requests,
    channels: () => channels,
    ...fields,
  };
}

export function receiveOf(source, tag, bytes = 4) {
  return {
    site: siteOf('MPI_Recv'),
    peer: source,
    tag,
    waitCondition: { bytes, sends: false, receive: { source, tag } },
  };
}

export function sendOf(peer, tag, bytes = 4) {
  return { site: siteOf('MPI_Send'), peer, tag, waitCondition: { bytes, sends: true, receive: null } };
}

/** Simulates one script a rank under MPI's matching rules, with the probe's counters. A rank at a `late` step stays there. */
export class ModelJob {
  readonly world;
  private readonly ranks;

  constructor(scripts) {
    this.world = communicatorOf(scripts.length);
    this.ranks = scripts.map((script) => ({
      ...{ script, step: 0, begun: false, barriers: 0, channels: new Map() },
      ...{ requests: [], unexpected: [], posted: [] },
    }));
  }

  get steps() {
    return this.ranks.map(({ step }) => step);
  }

  get finished() {
    return this.ranks.map(({ step, script }) => step === script.length);
  }

  run({ releaseLate }) {
    for (let moved = true; moved;) {
      moved = this.ranks.map((_, rank) => this.advance(rank, releaseLate)).includes(true);
    }
    return this;
  }

  snapshot() {
    return this.ranks.map(({ script, step, requests, channels, barriers }, rank) => {
      const listed = requests.map(({ operation }) => ({
        communicator: this.world,
        sequence: 0,
        ...operation,
      }));
      const kind = script[step]?.kind ?? 'finalize';
      const blocking = kind === 'send' || kind === 'receive';
      const call = {
        finalize: { site: siteOf('MPI_Finalize') },
        barrier: { site: siteOf('MPI_Barrier'), sequence: barriers },
        waitall: { site: siteOf('MPI_Waitall'), awaited: listed },
        waitany: { site: siteOf('MPI_Waitany'), awaited: listed },
      }[kind];
      const current = blocking ? listed.pop() : call;
      return rankOf(rank, [this.world], current, { channels: [...channels.values()], requests: listed });
    });
  }

  private advance(rank, releaseLate) {
    const self = this.ranks[rank];
    const step = self.script[self.step];
    if (!step) return false;
    const begins = !self.begun;
    if (begins) this.begin(rank, step);
    self.begun = true;
    if (!this.end(self, step, releaseLate)) return begins;
    self.step++;
    self.begun = false;
    return true;
  }

  private begin(rank, { kind, peer, tag, eager, anySource, anyTag }) {
    const self = this.ranks[rank];
    if (kind === 'barrier') this.count(self, null, -1, 'sent', 'MPI_Barrier', ++self.barriers);
    if (kind.endsWith('send')) {
      const request = { operation: sendOf(peer, tag), done: eager };
      self.requests.push(request);
      this.count(self, peer, tag, 'sent', 'MPI_Send');
      this.ranks[peer].unexpected.push({ source: rank, tag, request });
      this.match(this.ranks[peer]);
    } else if (kind.endsWith('receive')) {
      const request = { operation: receiveOf(anySource ? 'any' : peer, anyTag ? -1 : tag), done: false };
      self.requests.push(request);
      self.posted.push(request);
      this.match(self);
    }
  }

  private match(receiver) {
    for (const request of [...receiver.posted]) {
      const { source, tag } = request.operation.waitCondition.receive;
      const fits = (message) => [message.source, 'any'].includes(source) && [message.tag, -1].includes(tag);
      const index = receiver.unexpected.findIndex(fits);
      if (index < 0) continue;
      [request.message] = receiver.unexpected.splice(index, 1);
      request.done = request.message.request.done = true;
      receiver.posted.splice(receiver.posted.indexOf(request), 1);
    }
  }

  private end(self, { kind }, releaseLate) {
    if (kind === 'late') return releaseLate;
    if (kind === 'barrier') return this.ranks.every(({ barriers }) => barriers >= self.barriers);
    const first = self.requests.find(({ done }) => done) ?? self.requests[0];
    const ending =
      { send: self.requests.slice(-1), receive: self.requests.slice(-1), waitall: self.requests }[kind] ??
      (kind === 'waitany' && first ? [first] : []);
    if (!ending.every(({ done }) => done)) return false;
    for (const { message } of ending) if (message) this.count(self, message.source, message.tag, 'received');
    self.requests = self.requests.filter((request) => !ending.includes(request));
    return true;
  }

  private count({ channels }, peer, tag, field, call?, total?) {
    const key = `${peer} ${tag % TAG_CLASSES}`;
    const row = channels.get(key) ?? {
      communicator: this.world,
      peer,
      tag,
      site: null,
      sent: 0,
      received: 0,
    };
    const mixedTags = Boolean(row.mixedTags) || row.tag !== tag;
    channels.set(key, {
      ...row,
      tag,
      mixedTags,
      site: call ? siteOf(call) : row.site,
      [field]: total ?? row[field] + 1,
    });
  }
}
