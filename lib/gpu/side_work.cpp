#include "gpu/side_work.h"

#include "ops/tensors.h"

namespace disttrain::gpu {

void SideWork::add(Work work, Work then) {
  constexpr size_t most_behind = 4;  // each keeps a layer's input and gradient in memory
  join_all_but(most_behind - 1);
  Work join = device_.beside(work);
  jobs_.push_back({std::move(work), std::move(then), std::move(join)});
}

void SideWork::join_all_but(size_t count) {
  const WithoutAutograd plain;
  for (; jobs_.size() > count; jobs_.pop_front()) {
    jobs_.front().join();
    jobs_.front().then();
  }
}

}  // namespace disttrain::gpu
