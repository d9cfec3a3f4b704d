#include "train/far_evaluator.h"

#include <nlohmann/json.hpp>

#include "store/chief_disk.h"

namespace disttrain {

Scorer far_scorer(Group& pair) {
  return [&pair](const Checkpoint& checkpoint, Split split) -> std::optional<Scores> {
    pair.send(1, Message().add_value(split));
    serve_rows(pair, 1, rows_of(checkpoint));
    const Json reply = parse_json(pair.receive(1).text(), "the evaluator's reply");
    if (reply.is_null()) return std::nullopt;
    Scores scores;
    for (const auto& [name, value] : reply.items())
      scores.emplace_back(name, value.is_number() ? value.get<double>() : NAN);
    return scores;
  };
}

void dismiss_far_scorer(Group& pair) {
  const Split none = Split::none;
  pair.send(1, Message().add_value(none));
}

void score_for_chief(const Job& job, Group& pair, const std::function<bool()>& wants_stop) {
  while (true) {
    const auto split = pair.receive(0).value<Split>();
    if (split != Split::validation && split != Split::test) return;
    std::optional<Scores> scores;
    read_from_afar(pair, [&](const RowSource& weights) {
      scores = score_weights(job, weights, split, wants_stop);
    });
    const std::string reply = (scores ? to_json(*scores) : Json()).dump();
    pair.send(0, Message().add(reply));
  }
}

}  // namespace disttrain
