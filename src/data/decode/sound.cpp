#include "data/decode/sound.h"

#include <sndfile.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "data/limits.h"
#include "support/error.h"
#include "support/text.h"

namespace strop::data {
namespace {

// Bytes in memory, which libsndfile reads as a file.
struct SoundSource {
  static SoundSource& of(void* self) { return *static_cast<SoundSource*>(self); }

  static sf_count_t length(void* self) { return std::ssize(of(self).bytes); }
  static sf_count_t tell(void* self) { return of(self).position; }

  static sf_count_t seek(sf_count_t offset, int origin, void* self) {
    const sf_count_t start = origin == SEEK_SET   ? 0
                             : origin == SEEK_CUR ? tell(self)
                                                  : length(self);
    return of(self).position = start + std::clamp(offset, -start, length(self) - start);
  }

  static sf_count_t read(void* to, sf_count_t count, void* self) {
    const auto copied = static_cast<sf_count_t>(
        of(self).bytes.copy(static_cast<char*>(to), count, of(self).position));
    of(self).position += copied;
    return copied;
  }

  std::string_view bytes;
  sf_count_t position = 0;
};

int integer_bits_of(int format) {
  switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_U8: return 8;
    case SF_FORMAT_ALAW:
    case SF_FORMAT_ULAW:
    case SF_FORMAT_PCM_16: return 16;
    case SF_FORMAT_PCM_24: return 24;
    case SF_FORMAT_PCM_32: return 32;
    case SF_FORMAT_FLOAT:
    case SF_FORMAT_DOUBLE: return 0;
    default: fail("its samples are compressed. Convert it to PCM");
  }
}

// libsndfile reads what there is of a truncated file. A recorder that writes to a pipe cannot know
// the length, and declares about the largest that there is.
void require_whole(SNDFILE* sound, std::string_view file) {
  constexpr unsigned kUnknownLength = 0x7FFF0000;
  SF_CHUNK_INFO chunk = {.id = "data", .id_size = 4};
  const SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(sound, &chunk);
  if (found == nullptr || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR) return;
  require(chunk.datalen >= kUnknownLength || chunk.datalen < file.size(),
          "it is cut short: it declares {} of samples, and has {} in all. Copy or record it again",
          format_bytes(chunk.datalen), format_bytes(std::ssize(file)));
}

}  // namespace

bool starts_as_wav(std::string_view file) {
  constexpr size_t kKindOffset = 8;
  return (file.starts_with("RIFF") || file.starts_with("RIFX") || file.starts_with("RF64")) &&
         file.size() > kKindOffset && file.substr(kKindOffset).starts_with("WAVE");
}

Sound decode_wav(std::string_view file) {
  require(starts_as_wav(file), "it is not a WAV file. Convert it to one");
  SoundSource source = {file};
  SF_VIRTUAL_IO access = {SoundSource::length, SoundSource::seek, SoundSource::read, nullptr,
                          SoundSource::tell};
  SF_INFO info = {};
  const std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound(
      sf_open_virtual(&access, SFM_READ, &info, &source), sf_close);
  if (!sound) fail("the WAV file is damaged ({}). Save it again", sf_strerror(nullptr));
  Sound result = {info.samplerate, info.channels, integer_bits_of(info.format)};
  require_whole(sound.get(), file);
  require(info.frames > 0, "it holds no samples. Remove it, or record it again");
  require(info.frames <= kMaxSoundSamples / info.channels,
          "it holds over {} samples, which is the limit. Cut it into several files",
          with_commas(kMaxSoundSamples));

  result.samples.resize(info.frames * info.channels);
  require(sf_readf_double(sound.get(), result.samples.data(), info.frames) == info.frames,
          "it is cut short. Copy or record it again");
  return result;
}

}  // namespace strop::data
