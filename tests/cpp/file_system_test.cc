// The public FileSystem on local files, and how formats claim a path.

#include <array>

#include "support.h"

namespace feedline::testing {
namespace {

using ::testing::ElementsAre;

TEST(FileSystem, OpensListsAndDescribesLocalFiles) {
  const TemporaryFolder folder;
  const std::string path = folder.write("b", "0123456789");
  folder.write(".a");
  folder.write("c/d");
  FileSystemPtr fs = make_file_system();
  EXPECT_THAT(fs->list(folder.path()).files, ElementsAre(".a", "b"));
  EXPECT_THAT(fs->list(folder.path()).folders, ElementsAre("c"));
  EXPECT_TRUE(fs->status(folder.path()).is_folder);
  EXPECT_EQ(fs->find_status(path + "/x"), std::nullopt);
  EXPECT_THAT([&] { fs->status(path + "x"); }, ThrowsWith<NotFoundError>(path));
  EXPECT_THAT([&] { fs->open(path + "x"); }, ThrowsWith<NotFoundError>(path));
  EXPECT_THAT([&] { fs->open(folder.path()); }, ThrowsWith<DataError>("it is a folder"));

  const std::unique_ptr<const File> file = fs->open(path);
  EXPECT_EQ(file->status().version(), fs->status(path).version());
  fs.reset();
  std::filesystem::rename(folder.write("other"), path);
  EXPECT_EQ(file->status().size, 10);
  EXPECT_EQ(file->head(4), "0123");
  EXPECT_EQ(file->head(40), file->contents());
  std::array<std::byte, 4> out{};
  EXPECT_THAT([&] { file->read(8, out); }, ThrowsWith<IoError>("it ends at byte 10"));
}

/// Formats stay registered, so each claims only the file that has its test's `mark` in it.
Format claiming(const std::string& name, const std::string& mark, int score) {
  return {.name = name,
          .open = [](const OpenRequest& /*request*/) { return counting(1).reader(); },
          .claim =
              [mark, score](const Probe& probe) {
                return probe.head.find(mark) != std::string::npos ? score : claims::none;
              }};
}

TEST(Claims, TheHighestWinsAndOfEqualOnesTheLatest) {
  const TemporaryFolder folder;
  const std::string path = folder.write("a.csv", "ranked,b\n1,2\n");
  register_format(claiming("weaker", "ranked", claims::guess - 1));
  EXPECT_EQ(detect_format(path), "csv");
  register_format(claiming("stronger", "ranked", claims::signature));
  register_format(claiming("later", "ranked", claims::content));
  EXPECT_EQ(detect_format(path), "stronger");
  register_format(claiming("equal", "ranked", claims::signature));
  EXPECT_EQ(detect_format(path), "equal");
  EXPECT_EQ(detect_format(folder.path()), "equal");

  Format detected = claiming("detected", "ranked", claims::none);
  detected.detect = [](const Probe& probe) { return probe.head.starts_with("ranked"); };
  register_format(detected);
  register_format(claiming("last", "ranked", claims::signature + 2));
  EXPECT_EQ(detect_format(path), "detected");
}

TEST(Claims, AFormatMayClaimAFolderByWhatItHolds) {
  const TemporaryFolder folder;
  folder.write("cat/1.jpg");
  folder.write("dog/1.jpg");
  Format chunks = claiming("chunks", "", claims::none);
  chunks.claim = [](const Probe& probe) {
    const bool is_marked =
        probe.is_folder && probe.file_system->find_status(probe.path + "/.chunks");
    return is_marked ? claims::signature : claims::none;
  };
  register_format(chunks);
  EXPECT_EQ(detect_format(folder.path()), "file");
  folder.write(".chunks");
  EXPECT_EQ(detect_format(folder.path()), "chunks");
}

TEST(Claims, OptionsDecideBeforeAnyFileIsProbed) {
  const TemporaryFolder folder;
  const std::string path = folder.write("a.tfrecord");
  Format tiles = claiming("tiles", "", claims::none);
  tiles.claim_options = [](const Options& given) {
    return given.contains("tile_size") ? claims::certain : claims::none;
  };
  tiles.other_names = {"mosaic"};
  register_format(tiles);
  EXPECT_EQ(detect_format(path), "tfrecord");
  EXPECT_EQ(detect_format(path, {{"tile_size", 8}}), "tiles");
  EXPECT_THAT([&] { open_as("Mosaic", path); }, ThrowsWith<OptionError>("format='tiles'"));
}

TEST(Claims, ThatFailOnAnothersFileCountAsNone) {
  const TemporaryFolder folder;
  Format picky = claiming("picky", "", claims::none);
  picky.claim = [](const Probe& probe) {
    if (probe.head.starts_with("unparsed")) throw DataError("not mine");
    return claims::none;
  };
  register_format(picky);
  EXPECT_EQ(detect_format(folder.write("a.csv", "unparsed\n1\n")), "csv");
}

}  // namespace
}  // namespace feedline::testing
