#pragma once

#include <cstdint>

namespace feedline::platform {

/// How many CPUs the calling thread's affinity allows.
int allowed_cpus();

/// How many CPUs the process's cpuset has, however its threads are bound within that.
int cpuset_cpus();

/// How many CPUs' worth of time the process's cgroups allow; infinite without a quota.
double cpu_quota();

/// Names the calling thread for `top` and debuggers. `name` has at most 15 characters.
void set_thread_name(const char* name);

/// How often the calling thread has had to wait, as for a disk.
std::int64_t times_blocked();

}  // namespace feedline::platform
