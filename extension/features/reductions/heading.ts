import type { Communicator } from '../../core/handles';
import { withLaunch } from '../../core/launches';
import { pathNameIn } from '../../core/path-names';
import { nameRanks } from '../../core/rank-set';
import type { SourceLocation } from '../../core/source';
import { datatypeName } from '../../layout/datatype-layout';
import { operatorName } from './calls';
import type { Reduction } from './reduction';

export interface UserOperator {
  readonly function: string | null;
  readonly location: SourceLocation | null;
  readonly commutes: boolean;
}

/** A reduction's call and arguments, as plain data. The call is that of the lowest rank whose record was kept. */
export interface Heading {
  readonly call: string;
  readonly op: string;
  readonly datatype: string;
  readonly count: number;
  readonly location: SourceLocation | null;
  readonly place: string;
  readonly callNumber: number;
  readonly time: number;
  readonly communicator: string;
  readonly root: number | null;
  readonly inPlace: boolean;
  readonly userOp: UserOperator | null;
}

export function headingOf({ capture, communicator, count, members, shape, window }: Reduction): Heading {
  const { site, operator, datatype, callNumber, time } = capture;
  const user = operator?.kind === 'user' ? operator : null;
  return {
    call: site.call,
    op: operatorName(operator),
    datatype: datatypeName(datatype),
    count,
    location: site.location,
    place: pathNameIn(capture.process, site),
    callNumber,
    time,
    communicator: withLaunch(
      window ? `the window of ${nameRanks(communicator.members)}` : nameCommunicator(communicator),
      capture.process,
    ),
    root:
      shape === 'reduce'
        ? (members.find(({ share }) => share)?.rank ?? (window ? capture.peer : null))
        : null,
    inPlace: members.some(({ send }) => send?.inPlace),
    userOp: user && { function: user.symbol.caller, location: user.symbol.location, commutes: user.commutes },
  };
}

function nameCommunicator({ name, members, remoteMembers }: Communicator): string {
  if (name) return name;
  return remoteMembers
    ? `intercommunicator of ${nameRanks(members)} and ${nameRanks(remoteMembers)}`
    : `communicator of ${nameRanks(members)}`;
}
