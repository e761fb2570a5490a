#pragma once

namespace feedline {

/// What the system lets a process use.
struct CpuLimits {
  /// By its affinity, which a launcher may have bound to this task.
  int allowed;
  /// By its cpuset, which all tasks of the job on this machine share.
  int cpuset;
  /// In CPUs' worth of time, which they share too.
  double quota;
};

/// This process's share, by the variables of the launcher that started it. At least 1.
int share_of_cpus(const CpuLimits& limits);

}  // namespace feedline
