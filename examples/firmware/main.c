/* Two models in one image. They take turns, so they share one arena. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "gestures.h"
#include "shapes.h"

#define MAX(a, b) ((a) > (b) ? (a) : (b))

enum { CLASSES = 4, PIXELS = 32, READINGS = 128, READINGS_PER_SECOND = 64 };
static const char* const shape_names[CLASSES] = {"circle", "square", "triangle", "cross"};
static const char* const gesture_names[CLASSES] = {"still", "shake", "circle", "knock"};

static uint8_t arena[MAX(SHAPES_ARENA_BYTES, GESTURES_ARENA_BYTES)]
    __attribute__((aligned(MAX(SHAPES_ARENA_ALIGN, GESTURES_ARENA_ALIGN))));

static int8_t quantize(float real, float scale, int zero_point) {
  return (int8_t)fminf(fmaxf(roundf(real / scale) + zero_point, INT8_MIN), INT8_MAX);
}

static int top_class(const int8_t* scores) {
  int best = 0;
  for (int i = 1; i < CLASSES; ++i) {
    if (scores[i] > scores[best]) best = i;
  }
  return best;
}

static const char* look_at_a_circle(void) {
  int8_t* image = shapes_input(arena, 0);
  for (int y = 0; y < PIXELS; ++y) {
    for (int x = 0; x < PIXELS; ++x) {
      const float from_outline = fabsf(hypotf(x - 16, y - 16) - 10);
      const float brightness = 0.1f + 0.8f * fminf(fmaxf(1.4f - from_outline, 0), 1);
      *image++ = quantize(brightness, SHAPES_INPUT_0_SCALE, SHAPES_INPUT_0_ZERO_POINT);
    }
  }
  shapes_run(arena);
  return shape_names[top_class(shapes_output(arena, 0))];
}

static const char* feel_a_shake(void) {
  int8_t* readings = gestures_input(arena, 0);
  for (int i = 0; i < READINGS; ++i) {
    const float four_hertz = sinf(2 * 3.14159f * 4 * i / READINGS_PER_SECOND);
    const float in_g[3] = {0.7f * four_hertz, 0, 1};
    for (int axis = 0; axis < 3; ++axis) {
      readings[axis * READINGS + i] =
          quantize(in_g[axis], GESTURES_INPUT_0_SCALE, GESTURES_INPUT_0_ZERO_POINT);
    }
  }
  gestures_run(arena);
  return gesture_names[top_class(gestures_output(arena, 0))];
}

static void print(const char* text) { fputs(text, stdout); }

int main(void) {
  const int self_test_failed = shapes_benchmark(arena, print);
  const char* seen = look_at_a_circle();
  const char* felt = feel_a_shake();
  const int right = !self_test_failed && strcmp(seen, "circle") == 0 && strcmp(felt, "shake") == 0;
  printf("saw a %s, felt a %s: %s\n", seen, felt, right ? "PASS" : "FAIL");
  return right ? 0 : 1;
}
