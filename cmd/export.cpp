#include <fmt/ranges.h>

#include "cmd/commands.h"
#include "core/log.h"
#include "core/text.h"

namespace disttrain {

int export_command(const Target& run, std::string format, const OnnxOptions& options) {
  if (format.empty()) format = lower_case(fs::path(run.output).extension().string()).erase(0, 1);
  if (format != "onnx" && format != "safetensors")
    throw InputError("give --format onnx or --format safetensors");
  const SavedModel model(load_trained(run), catalogues(), run.checkpoint);
  const Output out(run.output, spared_by(run));
  Words lines;
  if (format == "safetensors") {
    export_safetensors(model, out.file());
  } else {
    lines = export_onnx(model, options, run.output, out);
  }
  out.finish();
  log::info("Wrote the model of step {} to {}", with_commas(model.step), run.output);
  constexpr size_t most_lines = 60;
  if (lines.size() > most_lines)
    *lines.erase(lines.begin() + most_lines / 2, lines.end() - 5) = "...";
  for (const std::string& line : lines) log::info("  {}", line);
  return 0;
}

}  // namespace disttrain
