#include "serve/predict.h"

#include "cmd/commands.h"
#include "core/log.h"
#include "core/stopwatch.h"
#include "core/text.h"

namespace disttrain {

int predict_command(const Target& run, const PredictOptions& options) {
  const Stopwatch watch;
  const SavedModel model(load_trained(run), catalogues(), run.checkpoint);
  const Output out(run.output, spared_by(run, options.input));
  const int64_t count =
      options.top_k > 0 ? recommend(model, options.input, options.kept, options.top_k, out.file())
                        : predict(model, options.input, options.kept, out.file());
  out.finish();
  log::info("Predicted for {} with the model of step {}, in {}",
            counted(count, options.top_k > 0 ? "user" : "row"), with_commas(model.step),
            human_duration(watch.seconds()));
  return 0;
}

}  // namespace disttrain
