/* TFLite Micro's micro_speech, from a WAV file to its answer. Each 20 ms of sound gives a row of
   features, and the classifier sees the last 49 rows. The file stands in for a microphone. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "bands.h"
#include "speech.h"

enum { RATE = 16000, WINDOW = BANDS_INPUT_0_ELEMENTS, HOP = 320, ROW = BANDS_OUTPUT_0_BYTES };

static uint64_t bands_arena[BANDS_ARENA_BYTES / 8 + 1], speech_arena[SPEECH_ARENA_BYTES / 8 + 1];
static int16_t samples[WINDOW];
static int8_t rows[SPEECH_INPUT_0_BYTES];

/* Goes to the samples of a 16-bit mono file at the models' rate, and returns their number or -1. */
static long open_sound(FILE* file) {
  struct {
    char name[4];
    uint32_t bytes;
  } chunk;
  struct {
    uint16_t code, channels;
    uint32_t rate, byte_rate;
    uint16_t block, bits;
  } format = {0};
  for (long at = 12; !fseek(file, at, SEEK_SET) && fread(&chunk, sizeof chunk, 1, file);
       at += sizeof chunk + chunk.bytes + chunk.bytes % 2) {
    if (!memcmp(chunk.name, "fmt ", 4) && !fread(&format, sizeof format, 1, file)) break;
    if (memcmp(chunk.name, "data", 4)) continue;
    return format.channels == 1 && format.rate == RATE && format.bits == 16
               ? (long)(chunk.bytes / 2)
               : -1;
  }
  return -1;
}

static void add_row(void) {
  memcpy(bands_input(bands_arena, 0), samples, sizeof samples);
  bands_run(bands_arena);
  memmove(rows, rows + ROW, sizeof rows - ROW);
  memcpy(rows + sizeof rows - ROW, bands_output(bands_arena, 0), ROW);
}

static void print_answer(void) {
  static const char* const words[SPEECH_OUTPUT_0_ELEMENTS] = {"silence", "unknown", "yes", "no"};
  memcpy(speech_input(speech_arena, 0), rows, sizeof rows);
  speech_run(speech_arena);
  const int8_t* scores = speech_output(speech_arena, 0);
  int best = 0;
  for (int i = 0; i < SPEECH_OUTPUT_0_ELEMENTS; ++i) {
    printf("%d ", scores[i]);
    if (scores[i] > scores[best]) best = i;
  }
  puts(words[best]);
}

int main(void) {
  FILE* file = fopen("sound.wav", "rb");
  const long count = file ? open_sound(file) : -1;
  if (count < WINDOW || !fread(samples + HOP, 2 * (WINDOW - HOP), 1, file)) {
    puts("sound.wav must hold 16-bit mono sound at 16 kHz");
    return 1;
  }
  bands_reset(bands_arena);
  for (long row = 1; row <= (count - WINDOW) / HOP + 1; ++row) {
    memmove(samples, samples + HOP, 2 * (WINDOW - HOP));
    if (!fread(samples + WINDOW - HOP, 2 * HOP, 1, file)) break;
    add_row();
    if (row >= (long)sizeof rows / ROW) print_answer();
  }
  return 0;
}
