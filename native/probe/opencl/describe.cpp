#include "probe/opencl/describe.h"

#include "probe/opencl/kernels.h"
#include "probe/opencl/objects.h"

namespace rankscope::probe::opencl {
namespace {

// Builds the record of an object's creation. A property that the driver does not report is left out.
template <class Handle>
class Description {
 public:
  using GetInfo = cl_int (*)(Handle, cl_uint, size_t, void*, size_t*);

  Description(GetInfo get_info, Handle handle) : get_info_(get_info), handle_(handle) {
    metadata_.BeginObject("properties");
  }

  // Switches to another clGet…Info function for the same handle.
  void Use(GetInfo get_info) { get_info_ = get_info; }

  template <class T>
  T Get(cl_uint query) const {
    return GetInfoValue<T>(get_info_, handle_, query);
  }

  template <class T>
  void Number(const char* key, cl_uint query) {
    T value{};
    if (get_info_(handle_, query, sizeof value, &value, nullptr) == CL_SUCCESS) Set(key, value);
  }

  void Set(const char* key, uint64_t value) { metadata_.Number(key, static_cast<int64_t>(value)); }

  void Text(const char* key, cl_uint query) {
    const InfoList<char> text(get_info_, handle_, query);
    if (text.size() > 0) metadata_.Text(key, text.begin());
  }

  void Devices(const cl_device_id* devices, size_t count, uint32_t site) {
    metadata_.BeginList("devices");
    for (size_t index = 0; index < count; ++index) {
      Describe(devices[index], site);
      Set(nullptr, IdOf(devices[index]));
    }
    metadata_.EndList();
  }

  MetadataRecord& metadata() { return metadata_; }

  void Write(const Creation& creation) { NoteCreated(creation, metadata_.EndObject()); }

 private:
  GetInfo get_info_;
  Handle handle_;
  MetadataRecord metadata_{kCreatedMetadata};
};

void DescribeImage(Description<cl_mem>& image) {
  image.Number<cl_mem_object_type>("type", CL_MEM_TYPE);
  image.Use(driver.clGetImageInfo);
  image.Number<size_t>("width", CL_IMAGE_WIDTH);
  image.Number<size_t>("height", CL_IMAGE_HEIGHT);
  image.Number<size_t>("depth", CL_IMAGE_DEPTH);
  image.Number<size_t>("arraySize", CL_IMAGE_ARRAY_SIZE);
  const auto format = image.Get<cl_image_format>(CL_IMAGE_FORMAT);
  image.Set("channelOrder", format.image_channel_order);
  image.Set("channelType", format.image_channel_data_type);
}

// Most drivers report parameters only for a program that was built with -cl-kernel-arg-info.
void DescribeParameters(MetadataRecord& metadata, cl_kernel kernel, cl_uint count) {
  metadata.BeginList("parameters");
  for (cl_uint index = 0; index < count; ++index) {
    const auto get_info = [index](cl_kernel of, auto... rest) {
      return driver.clGetKernelArgInfo(of, index, rest...);
    };
    const InfoList<char> name(get_info, kernel, CL_KERNEL_ARG_NAME);
    if (name.size() == 0) break;
    const InfoList<char> type(get_info, kernel, CL_KERNEL_ARG_TYPE_NAME);
    metadata.BeginObject(nullptr)
        .Text("name", name.begin())
        .Text("type", type.size() == 0 ? "" : type.begin())
        .EndObject();
  }
  metadata.EndList();
}

}  // namespace

void Describe(cl_platform_id platform, uint32_t site) {
  if (platform == nullptr || IdOf(platform) != 0) return;
  Description object(driver.clGetPlatformInfo, platform);
  object.Text("name", CL_PLATFORM_NAME);
  object.Text("vendor", CL_PLATFORM_VENDOR);
  object.Text("version", CL_PLATFORM_VERSION);
  object.Write({Kind::kPlatform, platform, nullptr, site, true});
}

void Describe(cl_device_id device, uint32_t site) {
  if (device == nullptr || IdOf(device) != 0) return;
  Description object(driver.clGetDeviceInfo, device);
  auto* platform = object.Get<cl_platform_id>(CL_DEVICE_PLATFORM);
  const void* whole = object.Get<cl_device_id>(CL_DEVICE_PARENT_DEVICE);
  Describe(platform, site);
  object.Text("name", CL_DEVICE_NAME);
  object.Text("vendor", CL_DEVICE_VENDOR);
  object.Text("version", CL_DEVICE_VERSION);
  object.Number<cl_device_type>("type", CL_DEVICE_TYPE);
  object.Number<cl_uint>("computeUnits", CL_DEVICE_MAX_COMPUTE_UNITS);
  object.Write({Kind::kDevice, device, whole == nullptr ? platform : whole, site, whole == nullptr});
}

void Describe(cl_context context, uint32_t site) {
  Description object(driver.clGetContextInfo, context);
  const InfoList<cl_device_id> devices(driver.clGetContextInfo, context, CL_CONTEXT_DEVICES);
  object.Devices(devices.begin(), devices.size(), site);
  const void* first = devices.size() == 0 ? nullptr : *devices.begin();
  const auto* all = reinterpret_cast<const void* const*>(devices.begin());
  object.Write({Kind::kContext, context, first, site, false, all, devices.size()});
}

void Describe(cl_command_queue queue, uint32_t site) {
  Description object(driver.clGetCommandQueueInfo, queue);
  const auto flags = object.Get<cl_command_queue_properties>(CL_QUEUE_PROPERTIES);
  // A device has one default queue, and making it again only retains it.
  if ((flags & CL_QUEUE_ON_DEVICE_DEFAULT) != 0 && IdOf(queue) != 0) {
    return NoteRetained(Kind::kQueue, queue, site);
  }
  auto* device = object.Get<cl_device_id>(CL_QUEUE_DEVICE);
  object.Devices(&device, 1, site);
  object.Set("flags", flags);
  object.Write({Kind::kQueue, queue, object.Get<cl_context>(CL_QUEUE_CONTEXT), site});
}

void Describe(cl_mem memory, uint32_t site) {
  Description object(driver.clGetMemObjectInfo, memory);
  const auto type = object.Get<cl_mem_object_type>(CL_MEM_TYPE);
  const void* whole = object.Get<cl_mem>(CL_MEM_ASSOCIATED_MEMOBJECT);
  const void* parent = IdOf(whole) != 0 ? whole : object.Get<cl_context>(CL_MEM_CONTEXT);
  object.Number<size_t>("size", CL_MEM_SIZE);
  object.Number<cl_mem_flags>("flags", CL_MEM_FLAGS);
  Kind kind = Kind::kBuffer;
  if (type == CL_MEM_OBJECT_PIPE) {
    kind = Kind::kPipe;
    object.Use(driver.clGetPipeInfo);
    object.Number<cl_uint>("packetSize", CL_PIPE_PACKET_SIZE);
    object.Number<cl_uint>("maxPackets", CL_PIPE_MAX_PACKETS);
  } else if (type > CL_MEM_OBJECT_BUFFER) {
    kind = Kind::kImage;
    DescribeImage(object);
  } else if (whole != nullptr) {
    object.Number<size_t>("offset", CL_MEM_OFFSET);
  }
  object.Write({kind, memory, parent, site});
}

void Describe(cl_sampler sampler, uint32_t site) {
  Description object(driver.clGetSamplerInfo, sampler);
  object.Number<cl_bool>("normalized", CL_SAMPLER_NORMALIZED_COORDS);
  object.Number<cl_addressing_mode>("addressing", CL_SAMPLER_ADDRESSING_MODE);
  object.Number<cl_filter_mode>("filter", CL_SAMPLER_FILTER_MODE);
  object.Write({Kind::kSampler, sampler, object.Get<cl_context>(CL_SAMPLER_CONTEXT), site});
}

void Describe(cl_program program, uint32_t site) {
  Description object(driver.clGetProgramInfo, program);
  object.Write({Kind::kProgram, program, object.Get<cl_context>(CL_PROGRAM_CONTEXT), site});
}

void Describe(cl_kernel kernel, uint32_t site) {
  Description object(driver.clGetKernelInfo, kernel);
  object.Text("name", CL_KERNEL_FUNCTION_NAME);
  object.Number<cl_uint>("arguments", CL_KERNEL_NUM_ARGS);
  const auto count = object.Get<cl_uint>(CL_KERNEL_NUM_ARGS);
  DescribeParameters(object.metadata(), kernel, count);
  object.Write({Kind::kKernel, kernel, object.Get<cl_program>(CL_KERNEL_PROGRAM), site});
  RegisterKernel(kernel, count);
}

void DescribeSvm(const void* address, cl_context context, cl_svm_mem_flags flags, size_t size,
                 uint32_t site) {
  MetadataRecord metadata(kCreatedMetadata);
  metadata.BeginObject("properties").Number("size", static_cast<int64_t>(size));
  metadata.Number("flags", static_cast<int64_t>(flags)).EndObject();
  NoteCreated({Kind::kSvm, address, context, site}, metadata);
}

void DescribeEvent(cl_event event, const void* queue_or_context, uint32_t site) {
  MetadataRecord metadata(kCreatedMetadata);
  NoteCreated({Kind::kEvent, event, queue_or_context, site}, metadata);
}

}  // namespace rankscope::probe::opencl
