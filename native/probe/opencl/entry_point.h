#pragma once

#include <tuple>
#include <type_traits>

#include "probe/opencl/command_roles.h"
#include "probe/opencl/faults.h"
#include "probe/opencl/host_memory_use.h"
#include "probe/opencl/hwloc.h"
#include "probe/opencl/object_roles.h"

namespace rankscope::probe::opencl {

template <class T, class... Choices>
constexpr bool kIsOneOf = (std::is_same_v<T, Choices> || ...);

template <class T>
constexpr bool kIsObject =
    kIsOneOf<T, cl_context, cl_command_queue, cl_mem, cl_sampler, cl_program, cl_kernel, cl_event>;

// Only its address matters.
template <class T>
inline char kind_of_object;

template <class T>
const void* HandleIn([[maybe_unused]] T argument) {
  if constexpr (kIsObject<T>) return argument;
  return nullptr;
}

// The last argument of type T, which must be among them.
template <class T, class First, class... Rest>
T& LastOf(First& first, Rest&... rest) {
  if constexpr (kIsOneOf<T, Rest...>) {
    return LastOf<T>(rest...);
  } else {
    return first;
  }
}

// The wrapper of one function of the dispatch table. It deduces from the signature, with no role, whether the
// function returns an object, gives an event, or reports its error through a pointer.
template <auto kSlot, class Role>
class EntryPoint;

template <class Result, class... Arguments, Result (*cl_icd_dispatch::*kSlot)(Arguments...), class Role>
class EntryPoint<kSlot, Role> {
 public:
  static void Install(int loader, cl_icd_dispatch& table, const char* name) {
    if (targets[loader].*kSlot == nullptr) return;
    function_ = {name, Function::kPlain, true};
    static_assert(kMaxLoaders == 3);
    table.*kSlot = loader == 0 ? Enter<0> : loader == 1 ? Enter<1> : Enter<2>;
  }

 private:
  using Target = Result (*)(Arguments...);

  template <int kLoader>
  static Result Enter(Arguments... arguments) {
    return Intercept(targets[kLoader].*kSlot, RANKSCOPE_CALLER, arguments...);
  }

  __attribute__((noinline)) static Result Intercept(Target target, Caller caller, Arguments... arguments) {
    if (IsInHwloc(caller.address())) return target(arguments...);
    if (!IsRecording()) StartRecordingOpenCl();
    Call call(function_, caller);
    return call ? Record(target, call, arguments...) : target(arguments...);
  }

  static Result Record(Target target, Call& call, Arguments... arguments) {
    // The layer needs the error code and the count even if the program passes null for them.
    [[maybe_unused]] cl_int own_error = CL_SUCCESS;
    [[maybe_unused]] cl_uint own_count = 0;
    if constexpr (kIsOneOf<cl_int*, Arguments...>) {
      cl_int*& error = LastOf<cl_int*>(arguments...);
      if (error == nullptr) error = &own_error;
    }
    if constexpr (std::is_base_of_v<Lists, Role>) {
      // Asking for neither the handles nor their number is an error, and must stay one.
      const auto* handles = std::get<sizeof...(Arguments) - 2>(std::tie(arguments...));
      cl_uint*& count = LastOf<cl_uint*>(arguments...);
      if (count == nullptr && handles != nullptr) count = &own_count;
    }

    if constexpr (Role::kUsesHandles) CheckHandles(call.site(), arguments...);
    const Transfer transfer = Role::TransferOf(arguments...);
    Role::Before(call.site(), arguments...);
    call.Begin(transfer.host == nullptr ? 0 : transfer.size);
    if constexpr (std::is_void_v<Result>) {
      target(arguments...);
      call.End(CL_SUCCESS);
    } else {
      HostMemoryUse<kSlot, Arguments...> host_memory(call, arguments...);
      Result result = Role::Invoke(call, target, arguments...);
      const cl_int status = StatusOf(result, arguments...);
      call.End(status);
      if (!call.IsStillRecorded()) return result;
      host_memory.End(result, status);
      RecordResult(call, transfer, result, arguments...);
      if (status == CL_SUCCESS) {
        if (HasOpenFailures()) NoteSuccess(AttemptOf(call, arguments...));
      } else if (Role::kIsQuery ? IsFirstFault(call.site(), status)
                                : NoteFailure(call.site(), status, AttemptOf(call, arguments...))) {
        MetadataRecord error("opencl.error");
        Role::Explain(error.Number("site", call.site()).Number("code", status), arguments...);
        error.Write();
        if (!Role::kIsQuery) OfferBreakOnError(function_.name, status);
      }
      return result;
    }
  }

  static Attempt AttemptOf(const Call& call, [[maybe_unused]] Arguments... arguments) {
    if constexpr (kIsObject<Result>) {
      return {&kind_of_object<Result>, nullptr, 0, call.return_address(), true, false};
    } else {
      const void* object = nullptr;
      if constexpr (kIsOneOf<cl_mem, Arguments...>) object = LastOf<cl_mem>(arguments...);
      if constexpr (kIsOneOf<cl_kernel, Arguments...>) object = LastOf<cl_kernel>(arguments...);
      return {&function_,          object, Role::LocalSizeOf(arguments...), call.return_address(), false,
              Role::kMakesProgress};
    }
  }

  static void CheckHandles([[maybe_unused]] uint32_t site, [[maybe_unused]] Arguments... arguments) {
    if constexpr ((kIsObject<Arguments> || ...)) {
      const void* const handles[] = {HandleIn(arguments)...};
      CheckNotDestroyed(handles, sizeof...(Arguments), site);
    }
    if constexpr (Role::kMayWrite && kIsOneOf<cl_mem, Arguments...> && kIsOneOf<cl_event*, Arguments...>) {
      NoteWrite(LastOf<cl_command_queue>(arguments...), LastOf<cl_mem>(arguments...));
    }
  }

  template <class Value>
  static cl_int StatusOf([[maybe_unused]] Value result, [[maybe_unused]] Arguments... arguments) {
    if constexpr (std::is_same_v<Value, cl_int>) {
      return result;
    } else if constexpr (kIsOneOf<cl_int*, Arguments...>) {
      return *LastOf<cl_int*>(arguments...);
    } else {
      return CL_SUCCESS;
    }
  }

  template <class Value>
  static void RecordResult(Call& call, const Transfer& transfer, Value result, Arguments... arguments) {
    const uint32_t site = call.site();
    if ((result == Value{}) != std::is_same_v<Value, cl_int>) return Role::Failed(site, arguments...);

    if (transfer.size > 0) call.Record(transfer);
    if constexpr (kIsOneOf<Value, cl_context, cl_command_queue, cl_mem, cl_sampler, cl_program, cl_kernel>) {
      Describe(result, site);
      Role::Created(call, result, arguments...);
    } else if constexpr (std::is_same_v<Role, AllocatesSvm>) {
      Role::Created(call, result, arguments...);
    } else if constexpr (std::is_same_v<Value, cl_event>) {
      DescribeEvent(result, LastOf<cl_context>(arguments...), site);
    } else if constexpr (kIsOneOf<cl_event*, Arguments...>) {
      const cl_event* event = LastOf<cl_event*>(arguments...);
      if (event != nullptr) DescribeEvent(*event, LastOf<cl_command_queue>(arguments...), site);
    }
    Role::Succeeded(site, arguments...);
  }

  static inline Function function_;
};

}  // namespace rankscope::probe::opencl
