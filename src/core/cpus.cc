#include <feedline/config.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "core/environment.h"
#include "platform/threads.h"

namespace feedline {
namespace {

/// torchrun never binds its ranks to CPUs. MPI and Slurm may, and then have shared them out
/// already.
int ranks_sharing_cpus(bool bound) {
  if (const auto ranks = integer_variable("LOCAL_WORLD_SIZE")) return *ranks;
  if (bound) return 1;
  return integer_variable("OMPI_COMM_WORLD_LOCAL_SIZE")
      .value_or(integer_variable("SLURM_NTASKS_PER_NODE").value_or(1));
}

}  // namespace

int usable_cpus() {
  const auto online = static_cast<int>(std::thread::hardware_concurrency());
  const int allowed = platform::allowed_cpus();
  const auto cpus = static_cast<int>(std::min<double>(allowed, std::ceil(platform::cpu_quota())));
  return std::max(1, cpus / std::max(1, ranks_sharing_cpus(allowed < online)));
}

}  // namespace feedline
