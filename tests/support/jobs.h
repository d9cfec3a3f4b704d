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

// All of a split as one batch.
Batch whole(const Job& job, Split split, int64_t epoch = 1);

// What a list of the data's fitted ids holds.
Words ids_of(const Job& job, const std::string& name);

// All that parsing had to say.
std::string remarks_of(const Job& job);

// The message of the InputError that `action` throws; "" if it throws none.
std::string refusal(const std::function<void()>& action);

// Runs `body` on a thread for each rank of a real group.
void run_ranks(int size, Wire wire, const std::function<void(Group&)>& body);

}  // namespace disttrain::testing
