#include "platform/threads.h"

#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <string>
#include <thread>
#include <vector>

namespace feedline::platform {
namespace {

/// A quota of "max" fails to parse, and one of -1 is not positive: both mean none.
double quota_from(std::istream& quota_file, std::istream& period_file) {
  double quota = 0;
  double period = 0;
  const bool limited = quota_file >> quota && period_file >> period && quota > 0 && period > 0;
  return limited ? quota / period : std::numeric_limits<double>::infinity();
}

/// The folders of the process's cgroup and of its ancestors, in version 2, from the innermost.
std::vector<std::string> cgroup_folders() {
  std::vector<std::string> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    for (std::string group = line.substr(3) + "/"; !group.empty();) {
      group.resize(group.rfind('/'));
      folders.push_back("/sys/fs/cgroup" + group);
    }
  }
  return folders;
}

/// For a list such as "0-3,8". It is 0 if the file is missing.
int cpus_listed_in(const std::string& path) {
  std::ifstream list(path);
  int count = 0;
  for (int first = 0; list >> first; list.ignore()) {
    int last = first;
    if (list.peek() == '-') list.ignore() >> last;
    count += last - first + 1;
  }
  return count;
}

}  // namespace

int allowed_cpus() {
  cpu_set_t affinity;
  if (sched_getaffinity(0, sizeof affinity, &affinity) == 0) return CPU_COUNT(&affinity);
  return static_cast<int>(std::thread::hardware_concurrency());
}

int cpuset_cpus() {
  for (const std::string& folder : cgroup_folders()) {
    if (const int count = cpus_listed_in(folder + "/cpuset.cpus.effective")) return count;
  }
  const int count = cpus_listed_in("/sys/fs/cgroup/cpuset/cpuset.effective_cpus");
  return count > 0 ? count : static_cast<int>(std::thread::hardware_concurrency());
}

double cpu_quota() {
  std::ifstream v1_quota("/sys/fs/cgroup/cpu/cpu.cfs_quota_us");
  std::ifstream v1_period("/sys/fs/cgroup/cpu/cpu.cfs_period_us");
  double tightest = quota_from(v1_quota, v1_period);
  for (const std::string& folder : cgroup_folders()) {
    std::ifstream limit(folder + "/cpu.max");
    tightest = std::min(tightest, quota_from(limit, limit));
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
