// An accelerator for Paddle, named `sim`, whose memory is the host's and whose streams do not queue.
// It has no kernels, so Paddle copies each operation's inputs to the CPU, and its results back.
// SIM_VISIBLE_DEVICES lists its devices, and SIM_MEGABYTES is the memory of each.

#include <paddle/phi/backends/device_ext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <numeric>
#include <random>
#include <string>
#include <vector>

// A message is a temporary file, so that a send never blocks.
struct C_CCLComm_st {
  std::string name;
  size_t rank, ranks;
  std::vector<size_t> sent, received;  // by peer

  std::filesystem::path file(size_t from, size_t to, size_t number) const {
    auto route = std::to_string(from) + "-" + std::to_string(to) + "-" + std::to_string(number);
    return std::filesystem::temp_directory_path() / ("sim-" + name + "-" + route);
  }

  void send(const void* data, size_t bytes, size_t peer) {
    auto message = file(rank, peer, sent[peer]++);
    auto draft = message.string() + ".draft";
    std::ofstream(draft, std::ios::binary).write(static_cast<const char*>(data), bytes);
    std::filesystem::rename(draft, message);
  }

  // Fails if the peer has sent another amount, where a real device would hang or corrupt memory.
  bool receive(void* data, size_t bytes, size_t peer) {
    auto message = file(peer, rank, received[peer]++);
    while (!std::filesystem::exists(message)) usleep(300);
    bool fits = std::filesystem::file_size(message) == bytes;
    std::ifstream(message, std::ios::binary).read(static_cast<char*>(data), bytes);
    std::filesystem::remove(message);
    return fits;
  }
};

namespace {

constexpr size_t kMegabyte = 1 << 20;
constexpr size_t kIdBytes = 16;

int current_device = 0;
std::atomic<size_t> allocated = 0;
thread_local int open_groups = 0;
thread_local std::vector<std::function<bool()>> receives_in_group;

C_Status status(bool has_succeeded) { return has_succeeded ? C_SUCCESS : C_FAILED; }

size_t device_count() {
  const char* listed = getenv("SIM_VISIBLE_DEVICES");
  return listed ? 1 + std::count(listed, listed + strlen(listed), ',') : 1;
}

size_t capacity() {
  const char* megabytes = getenv("SIM_MEGABYTES");
  return kMegabyte * (megabytes ? atol(megabytes) : 8192);
}

size_t size_of(C_DataType type) {
  switch (type) {
    case BOOL: case UINT8: case INT8: return 1;
    case UINT16: case INT16: case FLOAT16: case BFLOAT16: return 2;
    case UINT32: case INT32: case FLOAT32: return 4;
    default: return 8;
  }
}

template <typename T>
void reduce_rows(const char* rows, size_t ranks, size_t count, C_CCLReduceOp op, void* out) {
  auto values = reinterpret_cast<const T*>(rows);
  for (size_t column = 0; column < count; ++column) {
    T result = values[column];
    for (size_t rank = 1; rank < ranks; ++rank) {
      T value = values[rank * count + column];
      result = op == MAX ? std::max(result, value)
             : op == MIN ? std::min(result, value)
                         : result + value;
    }
    static_cast<T*>(out)[column] = op == AVG ? result / ranks : result;
  }
}

C_Status all_gather(void* in, void* out, size_t count, C_DataType type, C_CCLComm comm, C_Stream) {
  size_t bytes = count * size_of(type);
  bool fits = true;
  for (size_t peer = 0; peer < comm->ranks; ++peer) comm->send(in, bytes, peer);
  for (size_t peer = 0; peer < comm->ranks; ++peer) {
    fits &= comm->receive(static_cast<char*>(out) + peer * bytes, bytes, peer);
  }
  return status(fits);
}

C_Status all_reduce(void* in, void* out, size_t count, C_DataType type, C_CCLReduceOp op,
                    C_CCLComm comm, C_Stream stream) {
  auto reduce = type == FLOAT32 ? reduce_rows<float>
              : type == FLOAT64 ? reduce_rows<double>
              : type == INT32   ? reduce_rows<int32_t>
              : type == INT64   ? reduce_rows<int64_t>
                                : nullptr;
  std::vector<char> rows(comm->ranks * count * size_of(type));
  if (!reduce || op == PRODUCT || all_gather(in, rows.data(), count, type, comm, stream)) {
    return C_FAILED;
  }
  reduce(rows.data(), comm->ranks, count, op, out);
  return C_SUCCESS;
}

void add_devices(C_DeviceInterface& api) {
  auto nothing = [](auto...) { return C_SUCCESS; };
  api.init_device = api.deinit_device = api.synchronize_device = nothing;
  api.destroy_stream = api.query_stream = api.synchronize_stream = nothing;
  api.destroy_event = api.query_event = api.synchronize_event = nothing;
  api.record_event = api.stream_wait_event = nothing;
  api.create_stream = [](C_Device, C_Stream* stream) { return *stream = C_Stream(1), C_SUCCESS; };
  api.create_event = [](C_Device, C_Event* event) { return *event = C_Event(1), C_SUCCESS; };
  api.set_device = [](C_Device device) { return current_device = device->id, C_SUCCESS; };
  api.get_device = [](C_Device device) { return device->id = current_device, C_SUCCESS; };
  api.get_device_count = [](size_t* count) { return *count = device_count(), C_SUCCESS; };
  api.get_device_list = [](size_t* ids) { return std::iota(ids, ids + device_count(), 0), C_SUCCESS; };
}

void add_memory(C_DeviceInterface& api) {
  api.host_memory_allocate = [](C_Device, void** data, size_t bytes) {
    return status(posix_memalign(data, 64, bytes) == 0);
  };
  api.host_memory_deallocate = [](C_Device, void* data, size_t) { return free(data), C_SUCCESS; };
  api.device_memory_allocate = [](C_Device, void** data, size_t bytes) {
    *data = nullptr;  // which is how Paddle learns that the memory is full
    if (allocated + bytes <= capacity() && posix_memalign(data, 64, bytes) == 0) allocated += bytes;
    return C_SUCCESS;
  };
  api.device_memory_deallocate = [](C_Device, void* data, size_t bytes) {
    return allocated -= bytes, free(data), C_SUCCESS;
  };
  api.device_memory_set = [](C_Device, void* data, unsigned char value, size_t bytes) {
    return memset(data, value, bytes), C_SUCCESS;
  };
  api.memory_copy_h2d = api.memory_copy_d2h = api.memory_copy_d2d =
      [](C_Device, void* to, const void* from, size_t bytes) {
        return memmove(to, from, bytes), C_SUCCESS;
      };
  api.device_memory_stats = [](C_Device, size_t* total, size_t* free) {
    return *total = capacity(), *free = capacity() - allocated, C_SUCCESS;
  };
  api.device_min_chunk_size = [](C_Device, size_t* bytes) { return *bytes = 256, C_SUCCESS; };
  api.device_max_chunk_size = api.device_max_alloc_size = [](C_Device, size_t* bytes) {
    return *bytes = capacity(), C_SUCCESS;
  };
}

void add_collectives(C_DeviceInterface& api) {
  api.xccl_get_unique_id_size = [](size_t* bytes) { return *bytes = kIdBytes, C_SUCCESS; };
  api.xccl_get_unique_id = [](C_CCLRootId* id) {
    std::random_device random;
    std::generate_n(static_cast<char*>(id->data), id->sz, [&] { return 'a' + random() % 26; });
    return C_SUCCESS;
  };
  api.xccl_comm_init_rank = [](size_t ranks, C_CCLRootId* id, size_t rank, C_CCLComm* comm) {
    std::vector<size_t> zeros(ranks);
    *comm = new C_CCLComm_st{{static_cast<char*>(id->data), id->sz}, rank, ranks, zeros, zeros};
    return C_SUCCESS;
  };
  api.xccl_destroy_comm = [](C_CCLComm comm) { return delete comm, C_SUCCESS; };
  api.xccl_all_gather = all_gather;
  api.xccl_all_reduce = all_reduce;
  api.xccl_broadcast = [](void* data, size_t count, C_DataType type, size_t root, C_CCLComm comm,
                          C_Stream) {
    if (comm->rank != root) return status(comm->receive(data, count * size_of(type), root));
    for (size_t peer = 0; peer < comm->ranks; ++peer) {
      if (peer != root) comm->send(data, count * size_of(type), peer);
    }
    return C_SUCCESS;
  };
  api.xccl_send = [](void* data, size_t count, C_DataType type, size_t peer, C_CCLComm comm,
                     C_Stream) { return comm->send(data, count * size_of(type), peer), C_SUCCESS; };
  api.xccl_recv = [](void* data, size_t count, C_DataType type, size_t peer, C_CCLComm comm,
                     C_Stream) {
    auto receive = [=] { return comm->receive(data, count * size_of(type), peer); };
    if (!open_groups) return status(receive());
    return receives_in_group.push_back(receive), C_SUCCESS;
  };
  api.xccl_group_start = [] { return ++open_groups, C_SUCCESS; };
  api.xccl_group_end = [] {
    bool fits = true;
    if (--open_groups == 0) {
      for (auto& receive : receives_in_group) fits &= receive();
      receives_in_group.clear();
    }
    return status(fits);
  };
}

}  // namespace

void InitPlugin(CustomRuntimeParams* params) {
  PADDLE_CUSTOM_RUNTIME_CHECK_VERSION(params);
  params->device_type = const_cast<char*>("sim");
  params->sub_device_type = const_cast<char*>("v1");
  *params->interface = {sizeof(C_DeviceInterface)};
  add_devices(*params->interface);
  add_memory(*params->interface);
  add_collectives(*params->interface);
}
