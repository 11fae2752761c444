#include "probe/mpi/point_to_point.h"

#include "probe/mpi/events.h"

namespace rankscope::probe::mpi {
namespace {

struct Message {
  Communicator* communicator;
  int source;
  int tag;
  uint64_t number;  // On its channel.
};

Mutex mutex;
Map<Message> messages;

}  // namespace

void RememberMessage(MPI_Message message, Communicator* communicator, const MPI_Status& status) {
  if (communicator == nullptr || status.MPI_SOURCE == MPI_PROC_NULL) return;
  const format::Channel* channel = this_thread->channels.FindKnown(
      communicator->metadata_id, communicator->WorldRankOf(status.MPI_SOURCE), status.MPI_TAG);
  const Lock lock(mutex, library.threads_overlap);
  if (Message* entry = messages.Insert(KeyOf(message))) {
    *entry = {communicators.Retain(communicator), status.MPI_SOURCE, status.MPI_TAG,
              channel == nullptr ? 0 : channel->received};
    CountMatchedMessages(1);
  }
}

void RecallMessage(MPI_Message message, Operation& operation) {
  const Lock lock(mutex, library.threads_overlap);
  const Message* entry = messages.Find(KeyOf(message));
  if (entry == nullptr) return;
  operation.communicator = entry->communicator;
  operation.envelope.communicator = entry->communicator->metadata_id;
  SetPeer(operation, entry->source, entry->tag);
  operation.source = operation.envelope.peer;
  operation.source_tag = operation.envelope.tag;
  operation.receives = true;
  operation.probed_number = entry->number;
  CountMatchedMessages(-1);
  messages.Erase(KeyOf(message));
}

}  // namespace rankscope::probe::mpi
