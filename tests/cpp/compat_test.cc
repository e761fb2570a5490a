#include <feedline/compat/fixed_length_record_reader.h>
#include <feedline/compat/holofile_source.h>
#include <feedline/compat/npy_loader.h>

#include <array>
#include <numeric>
#include <set>
#include <thread>

#include "core/bytes.h"
#include "support.h"

// The Python tests have the adapters' rules. These have what only C++ sees.

namespace feedline::testing {
namespace {

/// The interface of the Arm Compute Library's tensors, with enumerations of its own.
namespace arm {

enum class DataType : std::uint8_t { U8, F32, QASYMM8, F16, S32 };
enum class DataLayout : std::uint8_t { UNKNOWN, NCHW, NHWC };

struct TensorShape {
  void set(std::size_t axis, std::size_t extent) {
    extents.resize(std::max(extents.size(), axis + 1));
    extents[axis] = extent;
  }
  std::size_t num_dimensions() const { return extents.size(); }
  std::size_t operator[](std::size_t axis) const { return extents[axis]; }

  std::vector<std::size_t> extents;
};

struct TensorInfo {
  const TensorShape& tensor_shape() const { return shape; }
  DataType data_type() const { return type; }
  DataLayout data_layout() const { return layout; }

  TensorShape shape;
  int channels;
  DataType type;
  DataLayout layout = DataLayout::NCHW;
};

/// Of floats, with one more at the start of each row, and in reach only while it is mapped.
struct Tensor {
  TensorInfo* info() { return &description; }
  Tensor* allocator() { return this; }
  void init(const TensorInfo& given) { description = given; }
  void map(bool /*blocking*/) { is_mapped = true; }
  void unmap() { is_mapped = false; }
  std::uint8_t* buffer() {
    return is_mapped ? reinterpret_cast<std::uint8_t*>(memory.data()) : nullptr;
  }
  std::uint8_t* ptr_to_element(const std::array<int, 6>& at) {
    const std::size_t row = (at[2] * description.shape[1]) + at[1];
    return buffer() + (sizeof(float) * ((row * (description.shape[0] + 1)) + 1 + at[0]));
  }

  TensorInfo description{};
  std::vector<float> memory{};
  bool is_mapped = false;
};

}  // namespace arm

std::string write_npy(const TemporaryFolder& folder) {
  const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2, 2, 3)}";
  std::array<float, 12> values{};
  std::iota(values.begin(), values.end(), 1);
  return folder.write("a.npy", std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) +
                                   '\0' + header +
                                   std::string(as_text(std::as_bytes(std::span(values)))));
}

TEST(NPYLoader, InitialisesAndFillsAForeignTensor) {
  const TemporaryFolder folder;
  compat::NPYLoader loader;
  loader.open(write_npy(folder));
  arm::Tensor tensor;
  loader.init_tensor(tensor, arm::DataType::F32);
  EXPECT_THAT(tensor.description.shape.extents, ::testing::ElementsAre(3, 2, 2));
  EXPECT_THAT([&] { loader.fill_tensor(tensor); }, ThrowsWith<std::runtime_error>("allocated"));
  tensor.memory.resize(16);
  loader.fill_tensor(tensor);
  EXPECT_EQ(tensor.memory, (std::vector<float>{0, 1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0, 10, 11, 12}));
  EXPECT_FALSE(tensor.is_mapped);
}

TEST(NPYLoader, PermutesBetweenForeignLayouts) {
  const TemporaryFolder folder;
  compat::NPYLoader loader;
  loader.open(write_npy(folder), arm::DataLayout::NCHW);
  arm::Tensor tensor{{{{2, 3, 2}}, 1, arm::DataType::U8, arm::DataLayout::NHWC}};
  tensor.memory.resize(18);
  EXPECT_THAT([&] { loader.fill_tensor(tensor); }, ThrowsWith<std::runtime_error>("QASYMM8"));
  EXPECT_FALSE(tensor.is_mapped);
  tensor.description.type = arm::DataType::F32;
  loader.fill_tensor(tensor);
  EXPECT_EQ(tensor.memory,
            (std::vector<float>{0, 1, 7, 0, 2, 8, 0, 3, 9, 0, 4, 10, 0, 5, 11, 0, 6, 12}));
}

TEST(NPYLoader, FillsADenseView) {
  const TemporaryFolder folder;
  compat::NPYLoader loader;
  loader.open(write_npy(folder));
  compat::TensorView view;
  loader.init_tensor(view, compat::DataType::F32);
  std::vector<float> memory(view.shape.elements());
  view.data = memory.data();
  loader.fill_tensor(view);
  EXPECT_EQ(memory, (std::vector<float>{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12}));
}

TEST(FixedLengthRecordReader, ThreadsShareOnePosition) {
  using Reader = compat::FixedLengthRecordReader;
  const TemporaryFolder folder;
  const Reader::Attrs attrs = Reader::HeaderBytes(2).FooterBytes(1).SharedName("threads");
  const Reader first(3, attrs);
  compat::FilenameQueue queue;
  std::vector<std::vector<Reader::Record>> taken(4);
  std::multiset<std::string> expected;
  {
    std::vector<std::jthread> threads;
    threads.reserve(taken.size());
    for (auto& own : taken) {
      threads.emplace_back([&] {
        try {
          for (Reader reader(3, attrs);;) own.push_back(reader.Read(queue));
        } catch (const compat::StatusError& error) {
          EXPECT_EQ(error.code(), compat::StatusError::Code::kOutOfRange);
        }
      });
    }
    for (int file = 0; file < 30; ++file) {
      const std::string name = folder.write(std::to_string(file), "..abcdef.");
      expected.insert({name + ":0abc", name + ":1def"});
      queue.Enqueue(name);
    }
    queue.Close();
  }
  std::multiset<std::string> records;
  for (const auto& own : taken) {
    for (const auto& [key, value] : own) records.insert(key + value);
  }
  EXPECT_EQ(records, expected);
  EXPECT_EQ(first.NumRecordsProduced(), 60);
  EXPECT_EQ(first.NumWorkUnitsCompleted(), 30);
}

TEST(HolofileSource, LoopsAndRefusesWithInvalidArgument) {
  const TemporaryFolder folder;
  // Five frames of one pixel.
  std::string file("HOLO\7\0\10\0\1\0\0\0\1\0\0\0\5\0\0\0\5", 21);
  file.resize(64);
  Value::Map settings = {{"path", folder.write("a.holo", file + "abcde")},
                         {"load_kind", "CPUCached"},
                         {"start_frame", 1},
                         {"end_frame", 5},
                         {"batch_size", 3}};
  compat::HolofileSource source(to_json(settings));
  EXPECT_EQ(source.shape(), (Shape{3, 1, 1}));
  for (int turn = 0; turn < 3; ++turn) EXPECT_EQ(as_text(source.next().bytes()), "bcd");
  settings.set("end_frame", 6);
  EXPECT_THAT([&] { source.update(to_json(settings)); },
              ThrowsWith<std::invalid_argument>("has 5 frames"));
}

}  // namespace
}  // namespace feedline::testing
