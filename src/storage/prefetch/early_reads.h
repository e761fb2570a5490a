#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "storage/prefetch/read_plan.h"

namespace feedline::storage {

class Transfer;

bool has_remote_reads(const ReadPlan& plan);
/// Whether reading a few of the plan's local bytes has to wait for a disk.
bool has_cold_reads(const ReadPlan& plan);
/// The most memory that `EarlyReads` takes for the plan, as far as that can be told at once.
std::int64_t most_bytes_for(const ReadPlan& plan);

/// Asks storage for a plan's bytes. Local ones go into the page cache, and remote ones stay
/// in memory while this lives. What fails is left to the
/// ordinary read, which can name the sample.
class EarlyReads {
 public:
  EarlyReads() = default;
  EarlyReads(const ReadPlan& plan, bool with_local);

  std::int64_t bytes() const { return bytes_; }

 private:
  void ask_for_files(const ReadPlan& plan);

  std::vector<std::shared_ptr<Transfer>> transfers_;
  std::int64_t bytes_ = 0;
};

}  // namespace feedline::storage
