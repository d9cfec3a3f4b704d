#pragma once

#include "gpu/kernels/launch.h"

// A thread sums a list by itself, since threads that added to one place would do so in any order.
// But a common word or a hub's list has thousands of items. So the lists, end to end, are cut into
// runs, and an earlier kernel sums each run.
namespace disttrain::gpu {

inline constexpr int64_t run_length = 32;

DISTTRAIN_PORTABLE inline Range items_of_run(int64_t run) {
  return {run * run_length, (run + 1) * run_length};
}

// Covers the list, in order, by calls of add_items(items) and add_runs(runs that lie within it).
template <class AddItems, class AddRuns>
DISTTRAIN_PORTABLE void cover_by_runs(Range list, const AddItems& add_items,
                                      const AddRuns& add_runs) {
  const Range whole{divide_up(list.begin, run_length), list.end / run_length};
  if (whole.size() > 0) {
    add_items(Range{list.begin, whole.begin * run_length});
    add_runs(whole);
    list.begin = whole.end * run_length;
  }
  add_items(list);
}

}  // namespace disttrain::gpu
