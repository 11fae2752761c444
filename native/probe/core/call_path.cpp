#include "probe/core/call_path.h"

#include "probe/core/code.h"

namespace rankscope::probe {

uintptr_t unloads;

namespace {

// A path that is not cached is walked at each call, which takes longer and gives the same answer.
constexpr size_t kMaxCachedBytes = 8 << 20;

// Moves outwards a frame at a time, and notes each word that it reads.
class Walker {
 public:
  Walker(StackWalk& walk, ReadablePages& pages, uintptr_t stack, const uintptr_t* frame_pointer)
      : walk_(walk), pages_(pages), stack_(stack), frame_pointer_at_(frame_pointer) {}

  uintptr_t stack() const { return stack_; }
  bool stayed_on_own_stack() const { return on_own_stack_; }

  // The return address into the next frame. False if the frame's rule is unknown or leads astray.
  bool Step(const FrameRule& rule, uintptr_t& address) {
    const bool from_stack = rule.cfa == FrameRule::kFromStackPointer;
    const bool saves_near_frame_pointer = rule.frame_pointer.place == Saved::kNearFramePointer ||
                                          rule.return_address.place == Saved::kNearFramePointer;
    if (rule.cfa == FrameRule::kUnknown || ((!from_stack || saves_near_frame_pointer) && !ReadFramePointer()))
      return false;
    uintptr_t cfa = (from_stack ? stack_ : frame_pointer_) + rule.cfa_offset;
    if (rule.cfa == FrameRule::kStoredNearFramePointer && !Read(cfa, cfa)) return false;
    if (cfa <= stack_ || !Read(PlaceOf(rule.return_address, cfa), address)) return false;
    address = arch::WithoutSignature(address);
    if (rule.frame_pointer.place != Saved::kUnchanged) {
      frame_pointer_at_ = reinterpret_cast<const uintptr_t*>(PlaceOf(rule.frame_pointer, cfa));
      in_register_ = has_frame_pointer_ = false;
    }
    stack_ = cfa;
    return true;
  }

 private:
  using Saved = FrameRule::Saved;

  // 0 for a register that is not in memory.
  uintptr_t PlaceOf(Saved saved, uintptr_t cfa) const {
    if (saved.place == Saved::kNearCfa) return cfa + saved.offset;
    if (saved.place == Saved::kNearStackPointer) return stack_ + saved.offset;
    return saved.place == Saved::kNearFramePointer ? frame_pointer_ + saved.offset : 0;
  }

  // Only when a frame needs it: optimised code keeps any value in that register.
  bool ReadFramePointer() {
    if (has_frame_pointer_) return true;
    if (in_register_) frame_pointer_ = Note(frame_pointer_at_);
    return has_frame_pointer_ =
               in_register_ || Read(reinterpret_cast<uintptr_t>(frame_pointer_at_), frame_pointer_);
  }

  bool Read(uintptr_t place, uintptr_t& value) {
    const auto* word = reinterpret_cast<const uintptr_t*>(place);
    if (word == nullptr || place % sizeof value != 0) return false;
    if (!pages_.IsOnOwnStack(place)) {
      on_own_stack_ = false;
      if (!pages_.CanRead(word, sizeof value)) return false;
    }
    value = Note(word);
    return true;
  }

  uintptr_t Note(const uintptr_t* word) { return (walk_.words[walk_.word_count++] = {word, *word}).value; }

  StackWalk& walk_;
  ReadablePages& pages_;
  uintptr_t stack_;
  const uintptr_t* frame_pointer_at_;
  uintptr_t frame_pointer_ = 0;
  bool in_register_ = true;
  bool has_frame_pointer_ = false;
  bool on_own_stack_ = true;
};

}  // namespace

// Paths that begin alike form a tree. Each is filed under the path that it branches from, and the word at
// which it does.
const CallPath* CallPaths::Search(uint64_t key) {
  missing_call_key_ = key;
  for (uint64_t index = 0;; ++index) {
    const CallPath* const* found = paths_.Find(key);
    if (found == nullptr) break;
    const CallPath* path = *found;
    const PathWord* words = path->words();
    while (index < path->size && *words[index].address == words[index].value) ++index;
    if (index >= path->size) {
      if (last_ != nullptr) last_->next = path;
      return path;
    }
    key = KeyOf(reinterpret_cast<uintptr_t>(words + index), *words[index].address);
  }
  missing_key_ = key;
  return nullptr;
}

CallPaths::Code CallPaths::CodeAt(uintptr_t return_address) {
  if (const Code* known = code_.Find(return_address)) return *known;
  const FrameRule rule = ReadFrameRule(return_address);
  const Code code{rule, rule.cfa == FrameRule::kOutermost || IsInLibc(return_address)};
  if (Code* entry = code_.Insert(return_address)) *entry = code;
  return code;
}

const StackWalk* CallPaths::Walk(Caller caller, ReadablePages& pages) {
  if (walk_ == nullptr && (walk_ = Allocate<StackWalk>()) == nullptr) return nullptr;
  StackWalk& walk = *walk_;
  const uintptr_t unloads_now = LoadAcquire(unloads);
  if (code_unloads_ != unloads_now) code_.Clear();
  code_unloads_ = unloads_now;
  walk.words[0] = {&unloads, unloads_now};
  walk.word_count = 1;
  walk.depth = 0;
  walk.end = StackWalk::kWhole;
  walk.reaches_libc = false;

  Walker walker(walk, pages, caller.stack, &frame_pointer_);
  int program_depth = 1;
  for (uintptr_t address = caller.address(); address != 0 && walk.end == StackWalk::kWhole;) {
    const Code code = CodeAt(address);
    walk.frames[walk.depth++] = {address, walker.stack(), walk.word_count};
    if (!code.starts_thread) program_depth = walk.depth;
    if (code.rule.cfa == FrameRule::kOutermost) {
      walk.reaches_libc = program_depth + 1 < walk.depth;
      break;
    }
    if (walk.depth == StackWalk::kMaxFrames) {
      walk.end = StackWalk::kTooDeep;
    } else if (!walker.Step(code.rule, address)) {
      walk.end = StackWalk::kNoUnwindTable;
    }
  }
  // A walk that lost its way on a coroutine's stack may have read past its end.
  walk.can_recheck = walk.end != StackWalk::kNoUnwindTable || walker.stayed_on_own_stack();
  if (walk.end == StackWalk::kWhole && program_depth < walk.depth) {
    walk.word_count = walk.frames[program_depth].words;
    walk.depth = program_depth;
  }
  return &walk;
}

const CallPath* CallPaths::Cache(Site* site, bool needs_python) {
  const size_t word_bytes = walk_->word_count * sizeof(PathWord);
  if (!walk_->can_recheck || cached_bytes_ >= kMaxCachedBytes || missing_key_ == 0) return nullptr;
  auto* path = static_cast<CallPath*>(AllocateBytes(1, sizeof(CallPath) + word_bytes));
  const CallPath** entry = path == nullptr ? nullptr : paths_.Insert(missing_key_);
  if (entry == nullptr) {
    free(path);
    return nullptr;
  }
  *path = {site, static_cast<uint32_t>(walk_->word_count), needs_python, missing_call_key_};
  memcpy(static_cast<void*>(path + 1), walk_->words, word_bytes);
  cached_bytes_ += sizeof(CallPath) + word_bytes;
  return *entry = path;
}

}  // namespace rankscope::probe
