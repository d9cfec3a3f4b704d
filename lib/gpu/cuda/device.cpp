#include <ATen/Context.h>
#include <ATen/cuda/CUDAEvent.h>
#include <ATen/cuda/CUDAGraph.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

#include <optional>
#include <set>

#include "core/log.h"
#include "core/text.h"
#include "gpu/cuda/check.h"
#include "gpu/cuda/fork.h"
#include "gpu/cuda/nccl_link.h"
#include "gpu/gpus.h"

namespace disttrain::gpu {
namespace {

cudaDeviceProp properties_of(int index) {
  cudaDeviceProp properties{};
  check(::cudaGetDeviceProperties(&properties, index));
  return properties;
}

// Not the default stream, which cannot be recorded. It goes ahead of the work beside it.
c10::cuda::CUDAStream start(int index) {
  at::globalContext().lazyInitDevice(c10::DeviceType::CUDA);
  c10::cuda::set_device(static_cast<c10::DeviceIndex>(index));
  return c10::cuda::getStreamFromPool(/*isHighPriority=*/true,
                                      static_cast<c10::DeviceIndex>(index));
}

class CudaDevice : public Device {
 public:
  CudaDevice(int index, bool is_any_shared)
      : stream_(start(index)),
        side_(c10::cuda::getStreamFromPool(false, stream_.device_index())),
        pool_(at::cuda::graph_pool_handle()),
        is_any_shared_(is_any_shared) {}

  int index() const override { return stream_.device_index(); }
  void* stream() const override { return current(); }

  // Autotuning picks by the clock, so two runs could round differently: fp32 does without.
  void enter(Precision precision) const override {
    c10::cuda::set_device(stream_.device_index());
    c10::cuda::setCurrentCUDAStream(stream_);
    if (std::exchange(precision_, precision) == precision) return;
    if (precision == Precision::bf16 && properties_of(index()).major < 8)
      throw InputError("precision: {} has no bf16. Use fp16", properties_of(index()).name);
    at::Context& context = at::globalContext();
    context.setAllowTF32CuBLAS(precision == Precision::tf32);
    context.setAllowTF32CuDNN(precision == Precision::tf32);
    context.setBenchmarkCuDNN(precision != Precision::fp32);
    context.setDeterministicCuDNN(precision == Precision::fp32);
  }

  void check_launch() const override { check(::cudaGetLastError()); }

  void copy(void* to, const void* from, size_t bytes) const override {
    if (bytes > 0) check(::cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, current()));
  }

  void zero(void* memory, size_t bytes) const override {
    if (bytes > 0) check(::cudaMemsetAsync(memory, 0, bytes, current()));
  }

  // The thread sleeps. If it spun, the watchdog would take a hung device for work.
  Work mark() const override {
    auto event =
        std::make_shared<at::cuda::CUDAEvent>(cudaEventBlockingSync | cudaEventDisableTiming);
    event->record(stream_);
    return [event] { event->synchronize(); };
  }

  Work beside(const Work& work) const override {
    return fork(stream_, side_, [&] {
      const c10::cuda::CUDAStreamGuard on_side(side_);
      work();
    });
  }

  std::shared_ptr<void> pin(std::span<std::byte> memory) const override {
    if (memory.empty()) return {};
    check(::cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterDefault));
    return {memory.data(), [stream = stream_.stream()](void* address) {
              ::cudaStreamSynchronize(stream);
              ::cudaHostUnregister(address);
            }};
  }

  // Recordings never run at once and keep nothing between runs, so they share one pool of memory.
  Work record(const Work& work) override {
    c10::cuda::CUDACachingAllocator::emptyCache();  // which the pool could not use
    recording_ = std::make_shared<at::cuda::CUDAGraph>();
    recording_->capture_begin(pool_, cudaStreamCaptureModeThreadLocal);
    try {
      work();
    } catch (...) {
      // A stream that still captures would fail every later call, and hide this cause.
      cudaGraph_t unfinished = nullptr;
      ::cudaStreamEndCapture(stream_, &unfinished);
      if (unfinished != nullptr) ::cudaGraphDestroy(unfinished);
      throw;
    }
    recording_->capture_end();
    return [graph = std::exchange(recording_, {})] { graph->replay(); };
  }

  void release_recordings() override {
    pool_ = at::cuda::graph_pool_handle();  // one whose graphs are gone cannot be used again
    c10::cuda::CUDACachingAllocator::emptyCache();
  }

  bool is_crowded() const override {
    size_t free = 0;
    size_t total = 0;
    check(::cudaMemGetInfo(&free, &total));
    return free < total / 2;
  }

  // NCCL refuses two ranks on one GPU.
  std::unique_ptr<Link> link(Group& workers, bool is_on_one_host) const override {
    if (workers.size() == 1 || is_any_shared_) return link_through_host(*this, workers);
    return link_by_nccl(stream_, workers, is_on_one_host);
  }

 private:
  cudaStream_t current() const { return c10::cuda::getCurrentCUDAStream(stream_.device_index()); }

  c10::cuda::CUDAStream stream_;
  c10::cuda::CUDAStream side_;
  at::cuda::MempoolId_t pool_;
  bool is_any_shared_;  // of the job's GPUs
  std::shared_ptr<at::cuda::CUDAGraph> recording_;
  mutable std::optional<Precision> precision_;
};

}  // namespace

Gpus find_gpus() {
  int count = 0;
  if (const cudaError_t status = ::cudaGetDeviceCount(&count); status != cudaSuccess)
    return {.name = fmt::format("CUDA finds no GPU: {}", ::cudaGetErrorString(status))};
  Gpus found{count, INFINITY};
  for (int index = count - 1; index >= 0; --index) {
    const cudaDeviceProp properties = properties_of(index);
    if (std::pair(properties.major, properties.minor) < std::pair(7, 5)) {
      return {.name = fmt::format(
                  "GPU {}, {}, is older than compute capability 7.5. CUDA_VISIBLE_DEVICES hides it",
                  index, properties.name)};
    }
    found.memory_gb =
        std::min(found.memory_gb, 1e-9 * static_cast<double>(properties.totalGlobalMem));
    found.name = properties.name;
  }
  return found;
}

std::unique_ptr<Device> open_cuda(Group& workers) {
  const Gpus gpus = find_gpus();
  if (gpus.count == 0) throw InputError("device: {}", gpus.name);
  std::vector<cudaUUID_t> own;
  for (int index = 0; index < gpus.count; ++index) own.push_back(properties_of(index).uuid);
  std::vector<std::vector<std::string>> visible;
  std::set<std::string> all;
  for (MessageReader& message : workers.allgather(Message().add(own))) {
    std::vector<std::string>& ids = visible.emplace_back();
    for (const cudaUUID_t& id : message.array<cudaUUID_t>())
      all.insert(ids.emplace_back(id.bytes, sizeof id.bytes));
  }
  const std::vector<int> taken = deal_gpus(visible);
  std::set<std::string> used;
  for (size_t worker = 0; worker < taken.size(); ++worker)
    used.insert(visible[worker][taken[worker]]);
  if (workers.size() > 1 && workers.rank() == 0) {
    log::info("GPUs      {} on {} of the {} that they see", counted(workers.size(), "worker"),
              used.size(), all.size());
  }
  return std::make_unique<CudaDevice>(taken[workers.rank()], used.size() < taken.size());
}

}  // namespace disttrain::gpu
