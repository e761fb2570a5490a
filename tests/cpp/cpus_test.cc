#include "core/cpus.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <limits>
#include <map>
#include <string>

namespace feedline {
namespace {

constexpr double kNoQuota = std::numeric_limits<double>::infinity();

int share_under(const std::map<std::string, std::string>& variables, int allowed, int cpuset = 64,
                double quota = kNoQuota) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  const int share = share_of_cpus({allowed, cpuset, quota});
  for (const auto& [name, value] : variables) unsetenv(name.c_str());
  return share;
}

TEST(Cpus, AProcessAloneTakesWhatItMayUse) {
  EXPECT_EQ(share_under({}, 64), 64);
  EXPECT_EQ(share_under({}, 8), 8);
  EXPECT_EQ(share_under({}, 64, 64, 2.5), 3);
}

TEST(Cpus, TorchrunsRanksShareTheirTask) {
  EXPECT_EQ(share_under({{"LOCAL_WORLD_SIZE", "4"}}, 64), 16);
  EXPECT_EQ(share_under({{"LOCAL_WORLD_SIZE", "4"}, {"SLURM_STEP_TASKS_PER_NODE", "1(x2)"}}, 32),
            8);
  EXPECT_EQ(
      share_under(
          {{"LOCAL_WORLD_SIZE", "4"}, {"TORCHELASTIC_RUN_ID", "a"}, {"SLURM_NTASKS_PER_NODE", "4"}},
          32),
      8);
}

TEST(Cpus, SubmititsBoundTasksKeepTheirOwn) {
  EXPECT_EQ(share_under({{"LOCAL_WORLD_SIZE", "8"}, {"SLURM_STEP_TASKS_PER_NODE", "8"}}, 8), 8);
  EXPECT_EQ(share_under({{"LOCAL_WORLD_SIZE", "8"}, {"SLURM_STEP_TASKS_PER_NODE", "8"}}, 64), 8);
}

TEST(Cpus, SrunListsTheTasksOfEachNode) {
  for (const auto& [node, share] :
       std::map<std::string, int>{{"0", 6}, {"1", 6}, {"2", 8}, {"3", 24}})
    EXPECT_EQ(
        share_under({{"SLURM_STEP_TASKS_PER_NODE", "4(x2),3,1"}, {"SLURM_NODEID", node}}, 24, 24),
        share);
}

TEST(Cpus, MpisRanksMayBeBoundToACoreOrASocket) {
  for (const char* name : {"MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE"}) {
    EXPECT_EQ(share_under({{name, "8"}}, 64), 8);
    EXPECT_EQ(share_under({{name, "8"}}, 32), 8);
    EXPECT_EQ(share_under({{name, "8"}}, 2), 2);
    EXPECT_EQ(share_under({{name, "8"}}, 8, 64, 16), 2);
  }
}

TEST(Cpus, LightningsRanksAreCountedFromTheWorld) {
  std::map<std::string, std::string> variables{
      {"LOCAL_RANK", "0"}, {"NODE_RANK", "0"}, {"WORLD_SIZE", "16"}, {"MASTER_ADDR", "127.0.0.1"}};
  EXPECT_EQ(share_under(variables, 64), 4);
  variables["MASTER_ADDR"] = "node1";
  variables["CUDA_VISIBLE_DEVICES"] = "0,1,2,3";
  EXPECT_EQ(share_under(variables, 64), 16);
}

TEST(Cpus, NonsenseLeavesAtLeastOne) {
  EXPECT_EQ(share_under({{"LOCAL_WORLD_SIZE", "0"}, {"MPI_LOCALNRANKS", "-3"}}, 64), 64);
  EXPECT_EQ(share_under({{"LOCAL_WORLD_SIZE", "4096"}}, 64), 1);
  EXPECT_EQ(share_under({{"SLURM_STEP_TASKS_PER_NODE", "(x"}}, 64), 64);
}

}  // namespace
}  // namespace feedline
