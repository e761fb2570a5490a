#include "core/cpus.h"

#include <feedline/config.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <sstream>
#include <string>

#include "core/environment.h"
#include "platform/threads.h"

namespace feedline {
namespace {

constexpr int kUsualGpusPerNode = 8;

std::string text_variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

/// srun lists the tasks of every node, as in "4(x2),3".
std::optional<int> srun_tasks_on_node() {
  std::istringstream list(text_variable("SLURM_STEP_TASKS_PER_NODE"));
  std::int64_t node = integer_variable("SLURM_NODEID").value_or(0);
  for (int tasks = 0; list >> tasks; list.ignore()) {
    int nodes = 1;
    if (list.peek() == '(') (list.ignore(2) >> nodes).ignore();
    if (node < nodes) return tasks;
    node -= nodes;
  }
  return std::nullopt;
}

/// Those that MPI or Slurm has started, and may have bound to CPUs.
int tasks_on_node() {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"}) {
    if (const auto tasks = integer_variable(name)) return *tasks;
  }
  return srun_tasks_on_node().value_or(integer_variable("SLURM_NTASKS_PER_NODE").value_or(1));
}

/// Lightning's launcher tells only the ranks of all nodes. Several nodes have a rank for each GPU.
int lightning_ranks_on_node() {
  if (!integer_variable("LOCAL_RANK") || !integer_variable("NODE_RANK")) return 1;
  const int all = integer_variable("WORLD_SIZE").value_or(1);
  const std::string master = text_variable("MASTER_ADDR");
  if (master.empty() || master == "localhost" || master.starts_with("127.")) return all;
  const std::string gpus = text_variable("CUDA_VISIBLE_DEVICES");
  return std::min<int>(all, gpus.empty() ? kUsualGpusPerNode : std::ranges::count(gpus, ',') + 1);
}

}  // namespace

int share_of_cpus(const CpuLimits& limits) {
  const int tasks = std::max(1, tasks_on_node());
  const int local = integer_variable("LOCAL_WORLD_SIZE").value_or(lightning_ranks_on_node());
  const int ranks = std::max(tasks, local);
  // torchrun's ranks share their task's CPUs. submitit sets its variables in the tasks themselves.
  const bool is_torchrun = !text_variable("TORCHELASTIC_RUN_ID").empty();
  const int ranks_in_task = is_torchrun ? std::max(1, local) : ranks / tasks;

  const int cpuset = std::max(limits.cpuset, limits.allowed);
  const auto shared = static_cast<int>(std::min<double>(cpuset, std::ceil(limits.quota)));
  return std::max(1, std::min(limits.allowed / ranks_in_task, shared / ranks));
}

int usable_cpus() {
  return share_of_cpus({platform::allowed_cpus(), platform::cpuset_cpus(), platform::cpu_quota()});
}

}  // namespace feedline
