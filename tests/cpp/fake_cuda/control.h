#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

// What tests can ask of the fakes of NVIDIA's libraries. There are two GPUs, and only the first has
// a JPEG engine. A call that breaks a documented rule ends the process with a message.

namespace feedline::fake_cuda {

/// The calls since the last time, by name. A launch is like "render 8".
std::vector<std::string> take_calls();
/// How many blocks, streams, events, handles and decoders there are, of each kind that has any.
std::map<std::string, int> live_objects();

/// Makes the call with this number fail, counting from 0 and from now. -1 for none.
void fail_call(int number);
/// The name of that call, once it has failed.
std::string failed_call();

void set_memory_limit(std::size_t bytes);
/// Starting that GPU then fails, as if another process had it to itself. -1 for none.
void set_exclusive(int gpu);
/// The GPU of this thread's context, or -1.
int current_gpu();
void set_current_gpu(int gpu);

/// A consumer's stream on the first GPU, which does not block with the default stream, 0.
std::uintptr_t new_user_stream();
void destroy_user_stream(std::uintptr_t stream);
/// A stream does not go on while it is busy.
void set_busy(std::uintptr_t stream, bool is_busy);
/// Gives the stream a kernel that sets the bytes.
void fill_later(std::uintptr_t stream, std::byte* memory, std::size_t bytes, int value);

void begin_capture(std::uintptr_t stream);
/// False if some call has broken the capture, or has become a part of it.
bool end_capture();

/// A JPEG with this text in it passes nvJPEG's parser, and then makes its batch fail.
inline constexpr std::string_view kEngineFails = "the engine fails";
/// nvJPEG's parser takes a JPEG with this text in it for twice as high.
inline constexpr std::string_view kParserErrs = "the parser errs";

/// NVDEC cannot decode. It gives the frames of the videos that it has been shown beforehand, by
/// this call or in $FAKE_NVDEC_VIDEO.
void show_video(const std::string& path);
void forget_videos();

}  // namespace feedline::fake_cuda
