import { groupBy } from '../../../core/collections';
import { type MessageRow, sumOf, without } from '../../../core/message-totals';
import { countOf, formatCount } from '../../../core/wording';
import { alsoOn, type Occurrence } from '../finding-collector';
import { SAME_TYPES_REQUIRED } from '../message-mismatch';
import { type Difference, explainDifference, nameOf } from '../signatures';
import { eitherCall, isOfTwoThreads, type Route } from './counted-rank';
import {
  differenceOfTypes,
  findMisfits,
  groupsOf,
  type Misfit,
  pairOff,
  type Relation,
  relationOf,
  type Rows,
} from './unbalanced-rows';

/** Reports the messages that were received as other types. Returns whether none can have gone unnoticed. */
export async function checkTypes(route: Route, report: (fault: Occurrence) => void): Promise<boolean> {
  if (route.sender.lacks('sent') || sumOf(route.right).count > sumOf(route.left).count) return false;
  if (!mayDiffer(route)) return !route.receiver.lacks('received');
  let isChecked = true;
  // What is in doubt for one communicator or tag need not be for another.
  for (const rows of groupsOf(await receivedRows(route), mayMeet).filter(mayDiffer)) {
    const isNumbered = isOfTwoThreads(rows) && !rows.right.some(({ isOutOfOrder }) => isOutOfOrder);
    const bySums = relationOf(rows);
    const relation = bySums === 'same-order' && !isNumbered ? 'same' : bySums;
    for (const misfit of misfitsOf(rows, relation)) describe(route, misfit).forEach(report);
    isChecked &&= relation !== 'subset';
  }
  return isChecked && !route.receiver.lacks('received');
}

function mayDiffer({ left, right }: Rows): boolean {
  const typesOf = (rows: Rows['left']): MessageRow[] =>
    [...groupBy(rows, ({ datatype }) => datatype).values()].map(([row]) => row);
  const received = typesOf(right);
  return typesOf(left).some((sent) => received.some((other) => differenceOfTypes(sent, other, Infinity)));
}

/** Without the sends that were never received, where it is certain which those are. */
async function receivedRows(route: Route): Promise<Rows> {
  // A pending receive may hold an earlier message than those that were counted.
  const isPending = route.receiver.process.pendingRequests.some(({ waitCondition: { receive } }) =>
    [route.sender.rank, 'any'].includes(receive?.source ?? -1),
  );
  if (isPending || relationOf(route) !== 'subset') return route;
  const { messages, areAll } = await route.unreceived();
  return areAll ? { left: without(route.left, messages), right: route.right } : route;
}

function misfitsOf(all: Rows, relation: Relation): Misfit[] {
  // In order, rows with equal sums hold the very same messages.
  const rows = relation === 'same-order' ? pairOff(all, relation) : { ...all, pairs: [] };
  const pairs = rows.pairs
    .filter(([sent, received]) => differenceOf(sent, received))
    .map(([sent, received]) => ({ left: [sent], right: [received], count: sent.count }));
  const harmful = findMisfits(rows, {
    relation,
    mayMeet,
    fits: (a, b) => differenceOf(a, b)?.benign ?? true,
  });
  const benign = harmful.balanced.flatMap(
    (group) => findMisfits(group, { relation, mayMeet, fits: (a, b) => !differenceOf(a, b) }).misfits,
  );
  return [...pairs, ...harmful.misfits, ...benign];
}

function mayMeet(sent: MessageRow, received: MessageRow): boolean {
  const isOnOne = [sent, received].every((row) => row.communicator && !row.hasManyCommunicators);
  return (
    (!isOnOne || sent.communicator?.id === received.communicator?.id) &&
    sent.leastTag <= received.mostTag &&
    received.leastTag <= sent.mostTag &&
    (sent.hasUnknownAmount ||
      (sent.leastBytes <= received.mostBytes && received.leastBytes <= sent.mostBytes))
  );
}

/** Even in the shortest message that both rows may hold. */
function differenceOf(sent: MessageRow, received: MessageRow): Difference | undefined {
  return differenceOfTypes(sent, received, Math.max(sent.leastBytes, received.leastBytes));
}

function describe(route: Route, { left, right, count }: Misfit): Occurrence[] {
  const [sent] = left;
  const received = sent && right.find((row) => mayMeet(sent, row));
  const difference = received && differenceOf(sent, received);
  if (!difference) return [];
  const [sender, receiver] = [route.sender.rank, route.receiver.rank];
  const typesOf = (rows: Rows['left']): string =>
    [...new Set(rows.flatMap(({ datatype }) => (datatype ? nameOf(datatype) : [])))].join(' or ');
  const messages = sumOf(route.right).count;
  return [
    {
      kind: 'type-mismatch',
      severity: difference.benign ? 'warning' : 'error',
      variant: `${difference.benign}`,
      ranks: [receiver, sender],
      sites: [...right, ...left].map(({ site }) => site),
      calls: [
        { rank: receiver, site: received.site },
        { rank: sender, site: sent.site },
      ],
      describe: (all) =>
        `${eitherCall(left)} on rank ${sender} sends ${typesOf(left)}, but ${eitherCall(right)} on rank ${receiver} ` +
        `receives it as ${typesOf(right)}${explainDifference(difference, sent, received)}. That happens in at least ` +
        `${formatCount(count)} of the ${countOf(messages, 'message')} between them.` +
        (difference.benign ? ` ${SAME_TYPES_REQUIRED}` : '') +
        alsoOn([receiver, sender], all),
    },
  ];
}
