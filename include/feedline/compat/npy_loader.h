#pragma once

#include <feedline/export.h>
#include <feedline/shape.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <type_traits>

/// The Arm Compute Library's loader of .npy files. Shapes and strides here list the innermost axis
/// first, as that library does.
namespace feedline::compat {

enum class DataType : std::uint8_t { UNKNOWN, QASYMM8, S32, F16, F32 };
enum class DataLayout : std::uint8_t { NCHW, NHWC };

/// A tensor for programs without a type of their own. The caller owns the memory.
struct TensorView {
  Shape shape{};
  DataType data_type = DataType::F32;
  DataLayout data_layout = DataLayout::NCHW;
  void* data = nullptr;
  /// In bytes. Without them the tensor is dense.
  Shape strides{};
};

/// What the loader needs of a tensor, which the Arm Compute Library's have. The enumerations may be
/// the tensor's own, with the enumerators above.
template <class T>
concept ComputeTensor = requires(T& tensor) {
  tensor.info()->tensor_shape().num_dimensions();
  tensor.info()->tensor_shape()[0];
  tensor.info()->data_type();
  tensor.info()->data_layout();
  tensor.buffer();
  tensor.ptr_to_element({0, 0, 0, 0, 0, 0});
};

/// Errors are std::runtime_error. For one thread at a time.
class FEEDLINE_API NPYLoader {
 public:
  NPYLoader();
  NPYLoader(NPYLoader&&) noexcept;
  NPYLoader& operator=(NPYLoader&&) noexcept;
  ~NPYLoader();

  /// Reads the header. `file_layout` is that of the array in the file.
  void open(const std::string& npy_filename, DataLayout file_layout = DataLayout::NCHW);
  template <class Layout>
    requires std::is_enum_v<Layout>
  void open(const std::string& npy_filename, Layout file_layout) {
    open(npy_filename, own_layout(file_layout));
  }

  bool is_open() const { return file_ != nullptr; }
  /// Whether the array is stored in Fortran order. A file must be open.
  bool is_fortran() const;

  /// Gives the tensor the file's shape, the type `dt`, which must be F32, and the layout NCHW. The
  /// caller allocates it next.
  void init_tensor(TensorView& tensor, DataType dt) const;
  template <ComputeTensor T, class Type>
  void init_tensor(T& tensor, Type dt) const {
    TensorView view;
    init_tensor(view, own_type(dt));
    std::remove_cvref_t<decltype(tensor.info()->tensor_shape())> shape;
    for (std::size_t axis = 0; axis < view.shape.rank(); ++axis) shape.set(axis, view.shape[axis]);
    tensor.allocator()->init({shape, 1, dt});
  }

  /// Reads the elements, which works once. Padding stays as it is.
  void fill_tensor(const TensorView& tensor);
  template <ComputeTensor T>
  void fill_tensor(T& tensor) {
    const Mapping<T> mapping(tensor);
    fill_tensor(view_of(tensor));
  }

 private:
  struct File;

  /// Keeps an OpenCL tensor in host memory.
  template <class T>
  struct Mapping {
    static constexpr bool kIsNeeded = requires(T& mapped) { mapped.map(true), mapped.unmap(); };

    explicit Mapping(T& mapped) : tensor(mapped) {
      if constexpr (kIsNeeded) tensor.map(true);
    }
    Mapping(const Mapping&) = delete;
    Mapping& operator=(const Mapping&) = delete;
    ~Mapping() {
      if constexpr (kIsNeeded) tensor.unmap();
    }

    T& tensor;
  };

  template <class Type>
  static DataType own_type(Type type) {
    if (type == Type::QASYMM8) return DataType::QASYMM8;
    if (type == Type::S32) return DataType::S32;
    if (type == Type::F16) return DataType::F16;
    return type == Type::F32 ? DataType::F32 : DataType::UNKNOWN;
  }

  template <class Layout>
  static DataLayout own_layout(Layout layout) {
    if (layout != Layout::NCHW && layout != Layout::NHWC)
      throw std::runtime_error("The layout must be NCHW or NHWC");
    return layout == Layout::NHWC ? DataLayout::NHWC : DataLayout::NCHW;
  }

  template <class T>
  static TensorView view_of(T& tensor) {
    const auto& info = *tensor.info();
    TensorView view{{}, own_type(info.data_type()), own_layout(info.data_layout())};
    if (tensor.buffer() == nullptr) return view;
    const auto address = [&](const std::array<int, 6>& at) {
      return reinterpret_cast<std::byte*>(
          tensor.ptr_to_element({at[0], at[1], at[2], at[3], at[4], at[5]}));
    };
    view.data = address({});
    for (std::size_t axis = 0; axis < info.tensor_shape().num_dimensions(); ++axis) {
      view.shape.push_back(static_cast<std::int64_t>(info.tensor_shape()[axis]));
      std::array<int, 6> step{};
      step.at(axis) = view.shape[axis] > 1 ? 1 : 0;
      view.strides.push_back(address(step) - address({}));
    }
    return view;
  }

  File& opened() const;

  std::unique_ptr<File> file_;
};

}  // namespace feedline::compat
