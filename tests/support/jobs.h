#pragma once

#include <functional>
#include <string>

#include "comm/rendezvous.h"
#include "train/job.h"

namespace disttrain::testing {

Catalogues catalogues();

// Overrides are as for --set. Relative paths start from `folder`.
Document make_document(std::string_view config, const std::vector<std::string>& overrides = {},
                       const fs::path& folder = "");
Job make_job(std::string_view config, const fs::path& folder = "");

// The message of the InputError that `action` throws; "" if it throws none.
std::string refusal(const std::function<void()>& action);

// Runs `body` on a thread for each rank of a real group.
void run_ranks(int size, Wire wire, const std::function<void(Group&)>& body);

}  // namespace disttrain::testing
