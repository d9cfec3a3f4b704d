#pragma once

#include "comm/group.h"
#include "plan/plan.h"
#include "store/persistence.h"

namespace disttrain {

// Only the first worker's host is known to have the run's files. Ranks elsewhere read and write
// them through that worker, and move only their own rows.
class ChiefDisk {
 public:
  // The group's ranks are the plan's: workers, and then any servers.
  ChiefDisk(const Plan& plan, Group& group) : plan_(plan), group_(group) {}

  // All ranks call these together. The first worker's `source` stands in for those of far ranks.
  void read(const RowSource& source, const std::function<void(const RowSource&)>& take) const;

  // Likewise from an origin, with or without files.
  void read(const Origin& origin, std::span<const Parameter> parameters,
            const std::function<void(const RowSource&)>& take) const;
  // Likewise from a checkpoint's folder.
  void read(const fs::path& folder, const std::function<void(const RowSource&)>& take) const;

  // Returns the shard's entry for the manifest. No tensors make no file, and no entry.
  std::string write(const fs::path& folder, const std::vector<TensorRows>& tensors) const;

 private:
  bool is_far(int rank) const { return plan_.host_of(rank) != plan_.host_of(0); }
  fs::path shard_of(int rank, const fs::path& folder) const;

  const Plan& plan_;
  Group& group_;
};

// The two ends of reading rows from afar. `take` gets a source that asks rank 0.
void read_from_afar(Group& group, const std::function<void(const RowSource&)>& take);
void serve_rows(Group& group, int rank, const RowSource& source);

}  // namespace disttrain
