#include "probe/core/breaks.h"

#include "probe/core/metadata.h"

// The assembly keeps the argument alive, and its comment keeps the compiler from merging the functions.
#define RANKSCOPE_BREAK_FUNCTION(name)                                                \
  extern "C" RANKSCOPE_EXPORT __attribute__((noinline)) void name(const char* json) { \
    asm volatile("# " #name : : "r"(json) : "memory");                                \
  }

RANKSCOPE_BREAK_FUNCTION(rankscope_break_nan)
RANKSCOPE_BREAK_FUNCTION(rankscope_break_invalid_argument)
RANKSCOPE_BREAK_FUNCTION(rankscope_break_opencl_error)
RANKSCOPE_BREAK_FUNCTION(rankscope_break_data)

namespace rankscope::probe {

void OfferBreak(BreakKind kind, const char* problem, const char* subject, int64_t value, int64_t limit) {
  char json[200] = {};
  MetadataRecord metadata("break", json, sizeof json - 1);
  metadata.Text("problem", problem)
      .Text("subject", subject)
      .Number("value", value)
      .Number("limit", limit)
      .Finish();
  switch (kind) {
    case BreakKind::kNan:
      return rankscope_break_nan(json);
    case BreakKind::kInvalidArgument:
      return rankscope_break_invalid_argument(json);
    case BreakKind::kOpenClError:
      return rankscope_break_opencl_error(json);
    case BreakKind::kData:
      return rankscope_break_data(json);
  }
}

}  // namespace rankscope::probe
