#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "core/file.h"

struct XXH3_state_s;

namespace disttrain {

// XXH3, 64 bits: finds damage, not forgery.
class Checksum {
 public:
  Checksum();
  void add(Bytes bytes);
  std::string hex() const;

  static uint64_t hash(std::string_view text);
  static std::string of_text(std::string_view text);
  static std::string of_file(const fs::path& path);

 private:
  std::shared_ptr<XXH3_state_s> state_;
};

}  // namespace disttrain
