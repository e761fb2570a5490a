#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The private interface of the module in modules/ffmpeg, which alone links FFmpeg. Bad data is a
// DataError. Each object that the module makes is for one thread at a time.

namespace feedline::media::ffmpeg {

/// Raise it, and rename the module's entry, with every change to this file.
inline constexpr int kInterfaceVersion = 5;

/// All that FFmpeg gets to see: it opens no file and no address.
struct Input {
  std::int64_t size = 0;
  /// Fills `out`, which lies within the input. What it throws reaches the module's caller.
  std::function<void(std::int64_t offset, std::span<std::byte> out)> read;
};

class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

/// A place in an audio track that decoding can reach directly.
struct SeekPoint {
  /// How many frames lie before it.
  std::int64_t frame;
  /// The time stamp of its packet.
  std::int64_t ticks;
  /// What the demuxer had noted to find that packet again; -1 if nothing.
  std::int64_t entry_position;
  std::int64_t entry_ticks;
};

/// A file's best audio track, from front to back. A frame is one sample of each channel.
class AudioStream : public Object {
 public:
  virtual int rate() const = 0;
  virtual int channels() const = 0;
  /// The time stamp of the first frame, or 0 if it has none.
  virtual double start_seconds() const = 0;
  /// Passes over frames, and returns how many there were; so skip(INT64_MAX) is the exact length.
  /// Most of AAC, MP3, AC-3 and Opus is passed over without decoding it.
  virtual std::int64_t skip(std::int64_t frames) = 0;
  /// Decodes interleaved samples, and returns the number of frames, which is less only at the end.
  virtual std::int64_t read(std::span<float> out) = 0;

  /// Reads a new track to its end or any damage, and gives about two points a second. None if the
  /// codec cannot start in the middle, or the time stamps do not rise. Nothing else may follow.
  virtual std::vector<SeekPoint> list_seek_points() = 0;
  /// Moves to `target`, decoding from an earlier point on. After a failure nothing else may follow.
  virtual bool seek(const SeekPoint& lead_in, const SeekPoint& target) = 0;
};

inline constexpr std::int64_t kNoTime = INT64_MIN;

/// A piece of a video stream, which is most often one frame.
struct Packet {
  std::span<const std::byte> bytes;
  /// A change of the decoder's parameters, which holds from this packet on. Mostly empty.
  std::span<const std::byte> update{};
  /// At or shortly before its bytes in the input, if they lie there in one piece.
  std::int64_t position = -1;
  /// When it is shown and when it is decoded, in ticks.
  std::int64_t pts = kNoTime;
  std::int64_t dts = kNoTime;
  bool is_key = false;
  /// An edit list cuts its frame out.
  bool is_hidden = false;
};

struct VideoStream {
  /// What `open_decoder` needs. It may be stored, for the same `Module::version`.
  std::string parameters;
  /// As stored, before `orientation`, which counts as in EXIF.
  int height = 0;
  int width = 0;
  int orientation = 1;
  /// A tick is numerator / denominator seconds.
  int tick_numerator = 1;
  int tick_denominator = 1;
  /// What the header claims, or a guess.
  double fps = 0;
  /// Whether codec and container promise one frame in each packet, with its time.
  bool has_frame_packets = false;
  /// Whether frames may be stored in another order than they are shown in.
  bool reorders = false;
  /// Whether files of its format stay valid when they are joined, so that times may start again.
  bool may_be_joined = false;
};

/// The packets of one video stream, from front to back.
class Demuxer : public Object {
 public:
  virtual const VideoStream& stream() const = 0;
  /// Valid until the next call. None at the end, or where the file is damaged.
  virtual std::optional<Packet> next() = 0;
  /// Why `next` gave none; empty at a valid end.
  virtual std::string damage() const = 0;
};

/// Three planes of bytes, the last two of which may be subsampled.
struct Planes {
  int height = 0;
  int width = 0;
  std::array<const std::uint8_t*, 3> data{};
  std::array<std::ptrdiff_t, 3> stride{};
  /// The bytes from one level of a row to the next. On the host it is always 1.
  std::array<int, 3> step{1, 1, 1};
  /// The subsampling, as powers of two.
  int row_shift = 0;
  int column_shift = 0;
  /// Whether rows of halved chroma belong to the two fields in turn. On the host they never do.
  bool has_fields = false;
  /// Otherwise they are green, blue and red.
  bool is_ycbcr = true;
  /// Each of red, green and blue is a weighted sum of the three levels and 1.
  std::array<std::array<double, 4>, 3> to_rgb{};
};

/// Where NVDEC works: a CUcontext, and the CUstream on which its planes become ready.
struct Hardware {
  std::uintptr_t context;
  std::uintptr_t stream;
};

/// Packets in, frames out. It knows nothing of files or seeking.
class Decoder : public Object {
 public:
  /// Forgets all packets. The next is a key frame's, and no frame follows more than `delay` frames
  /// that are shown after it. `is_same_video` says that it comes from where the last did.
  virtual void restart(int delay, bool is_same_video) = 0;
  /// The packet's frame will bear `tag`, which fits in 31 bits. One that is not `wanted` may never
  /// come.
  virtual void send(const Packet& packet, std::int64_t tag, bool wanted) = 0;
  /// Lets the frames out that are held back. Only `receive` and `restart` may follow.
  virtual void finish() = 0;
  /// Moves on to the next frame and returns its tag. None if it needs another packet.
  virtual std::optional<std::int64_t> receive() = 0;
  /// Of that frame, until the next call of any other function.
  virtual Planes planes() = 0;
  /// How many NVDEC decoders it has created so far.
  virtual int hardware_decoders() const = 0;
};

/// Thread-safe.
class Module : public Object {
 public:
  /// Changes with FFmpeg's libraries.
  virtual std::uint64_t version() const = 0;
  virtual std::unique_ptr<AudioStream> open_audio(Input input) const = 0;
  /// `stream` counts all of the file's streams from 0. Without it, the best one is taken.
  virtual std::unique_ptr<Demuxer> open_video(Input input, std::optional<int> stream) const = 0;
  /// With `hardware`, which must outlive the decoder, its planes lie on that GPU.
  virtual std::unique_ptr<Decoder> open_decoder(std::string_view parameters,
                                                std::optional<Hardware> hardware = {}) const = 0;
};

/// What the module needs of the library, which it does not link.
struct Host {
  void (*throw_data_error)(const std::string& message);
  void (*throw_error)(const std::string& message);
  std::string (*describe_content)(std::string_view head);
  std::int64_t (*max_pixels)();
};

/// Loads the module on first use. Without it, the Error says what to install.
const Module& module();

/// `bytes` must outlive the result.
Input input_of(std::span<const std::byte> bytes);

}  // namespace feedline::media::ffmpeg
