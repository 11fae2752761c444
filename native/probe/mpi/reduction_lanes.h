#pragma once

// Tests on the bits of a buffer. They use integer instructions only, since a job may trap on floating-point
// exceptions.

#include "probe/mpi/datatypes.h"
#include "probe/mpi/operators.h"

namespace rankscope::probe::mpi {

// The numbers in a buffer. Each mask covers 16 bytes and repeats.
struct Lanes {
  uint64_t sign[2];
  uint64_t upper[2];  // A float's exponent, or the upper half of an integer.
  uint64_t carry[2];  // The lowest bit of each exponent; none for integers.
  uint8_t width;      // Bytes of one number, without padding.
  uint8_t stride;
  bool floating;

  // Adds marks: summary bits that can be ORed over a buffer. A float that is not finite sets its bit of
  // `sign`. An integer sets bits that show its sign and, if it is large, its magnitude. `Word` is uint64_t or
  // a vector of them, which only a reference can pass between code for different processors.
  template <class Word>
  RANKSCOPE_INLINE void AddMarks(Word& marks, const Word& word, const Word& signs, const Word& uppers,
                                 const Word& carries) const {
    marks |=
        floating ? ((word & uppers) + carries) & signs : (word & signs) | ((word ^ word << 1) & uppers) >> 1;
  }

  RANKSCOPE_INLINE uint64_t MarksOfWord(uint64_t word) const {
    uint64_t marks = 0;
    AddMarks(marks, word, sign[0], upper[0], carry[0]);
    return marks;
  }

  // The marks of all the numbers, ORed. Padding can add a false one.
  uint64_t MarksOf(const void* address, uint64_t size) const;
};

struct NonFinite {
  static constexpr int64_t kNone = -1;
  // Byte offsets of the first of each.
  int64_t nan = kNone;
  int64_t infinity = kNone;
};

NonFinite FindNonFinite(const Lanes& lanes, const void* address, uint64_t size, bool infinity_matters);

// Sets `contents` and `lanes` of the map and of all its blocks.
void ClassifyContents(TypeMap& map);

// What to look at for one operator on one datatype.
struct Screening {
  const Lanes* lanes;  // Null if there is nothing to look for.
  bool computes;       // The result is computed, not picked from the inputs.
};

extern const Lanes kLanes[];
extern uint64_t screenings[256];

uint64_t PlanScreening(const Datatype& type, const Operator& op);

// The type must be described. An entry of the cache is one word, so threads share it without a lock.
RANKSCOPE_INLINE Screening ScreeningFor(const Datatype& type, const Operator& op) {
  const uint64_t key = uint64_t{type.metadata_id} << 16 | op.metadata_id;
  uint64_t& slot = screenings[(type.metadata_id * 17 + op.metadata_id) % 256];
  uint64_t entry = LoadAcquire(slot);
  if (entry >> 8 != key) StoreRelease(slot, entry = key << 8 | PlanScreening(type, op));
  const uint64_t row = (entry & 0xff) >> 1;
  return {row == 0 ? nullptr : &kLanes[row - 1], (entry & 1) != 0};
}

}  // namespace rankscope::probe::mpi
