#include "core/pipeline.h"
#include "core/range.h"
#include "core/text.h"
#include "table/formats.h"

namespace disttrain {

FileHeader read_documents(const std::vector<fs::path>& files, const BlockSink& sink) {
  constexpr int64_t files_per_block = 200;  // so that the longest still fit a block's offsets
  const auto read_block = [&](int64_t block) {
    BlockBuilder builder(1);
    const int64_t end = std::min(std::ssize(files), (block + 1) * files_per_block);
    for (int64_t index = block * files_per_block; index < end; ++index) {
      const std::string text = read_text(files[index], longest_line);
      check_text(text, files[index]);
      builder[0].add(trim(text));

      builder.add_line(index + 1);
    }
    return builder.pack();
  };
  map_in_order(divide_up(std::ssize(files), files_per_block), read_block, sink);
  return {.columns = {"text"}, .unit = "file"};
}

}  // namespace disttrain
