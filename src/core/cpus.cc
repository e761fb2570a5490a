#include <feedline/config.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

#include "core/environment.h"

namespace feedline {
namespace {

constexpr double kNoQuota = std::numeric_limits<double>::infinity();

/// A quota of "max" fails to parse, and one of -1 is not positive: both mean none.
double quota_from(std::istream& quota_file, std::istream& period_file) {
  double quota = 0;
  double period = 0;
  const bool limited = quota_file >> quota && period_file >> period && quota > 0 && period > 0;
  return limited ? quota / period : kNoQuota;
}

double cgroup_quota() {
  std::ifstream v1_quota("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream v1_period("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  double tightest = quota_from(v1_quota, v1_period);

  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    // Every ancestor of the group limits it too.
    for (std::string group = line.substr(3) + "/"; !group.empty();) {
      group.resize(group.rfind('/'));
      std::ifstream limit("/sys/fs/cgroup" + group + "/cpu.max");
      tightest = std::min(tightest, quota_from(limit, limit));
    }
  }
  return tightest;
}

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
  cpu_set_t affinity;
  const int allowed =
      sched_getaffinity(0, sizeof affinity, &affinity) == 0 ? CPU_COUNT(&affinity) : online;
  const auto cpus = static_cast<int>(std::min<double>(allowed, std::ceil(cgroup_quota())));
  return std::max(1, cpus / std::max(1, ranks_sharing_cpus(allowed < online)));
}

}  // namespace feedline
