#include "platform/threads.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <thread>

namespace feedline::platform {
namespace {

/// A quota of "max" fails to parse, and one of -1 is not positive: both mean none.
double quota_from(std::istream& quota_file, std::istream& period_file) {
  double quota = 0;
  double period = 0;
  const bool limited = quota_file >> quota && period_file >> period && quota > 0 && period > 0;
  return limited ? quota / period : std::numeric_limits<double>::infinity();
}

}  // namespace

int allowed_cpus() {
  cpu_set_t affinity;
  if (sched_getaffinity(0, sizeof affinity, &affinity) == 0) return CPU_COUNT(&affinity);
  return static_cast<int>(std::thread::hardware_concurrency());
}

double cpu_quota() {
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

void set_thread_name(const char* name) { pthread_setname_np(pthread_self(), name); }

std::int64_t times_blocked() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

}  // namespace feedline::platform
